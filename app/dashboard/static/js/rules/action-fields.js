import { fill, h } from "../dom.js";
import { checkbox, field, input, select } from "../ui/forms.js";

const get = (url, more) => ({ http: { method: "GET", url, ...more } });
const post = (url) => ({ http: { method: "POST", url, body: "" } });

/** A name, an action to start from, and advice. */
const RECIPES = [
  ["Call a URL", get("")],
  ["Send a notification", { notify: {} }],
  ["Send an MQTT message", { mqtt: {} }],
  [
    "Shelly Plus, Pro, Gen3 or Gen4",
    get("http://ADDRESS/rpc/Switch.Set?id=0&on=true&toggle_after=1", { username: "admin" }),
    "It closes the contact for a second.",
  ],
  [
    "Shelly, first generation",
    get("http://ADDRESS/relay/0?turn=on&timer=1"),
    "It closes the contact for a second.",
  ],
  [
    "Tasmota",
    get("http://ADDRESS/cm?cmnd=Power1%20On"),
    "Run PulseTime1 10 on it once, so that it lets go after a second. If it has a password, add &user=admin&password=… to the URL.",
  ],
  ["ESPHome button", post("http://ADDRESS/button/Gate/press"), "Gate is the button's name."],
  [
    "Hikvision door station",
    {
      http: {
        method: "PUT",
        url: "http://ADDRESS/ISAPI/AccessControl/RemoteControl/door/1",
        body: "<RemoteControlDoor><cmd>open</cmd></RemoteControlDoor>",
        username: "admin",
      },
    },
  ],
  [
    "Dahua door station",
    get("http://ADDRESS/cgi-bin/accessControl.cgi?action=openDoor&channel=1", {
      username: "admin",
    }),
  ],
];
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const MODES = [
  ["command", "A command: at most once, and never late"],
  ["log", "A log entry: at least once, and in order"],
];
const PICTURES = [
  ["frame", "The whole picture"],
  ["plate", "The plate alone"],
  ["none", "None"],
];
const KIND_NAMES = { http: "calls a URL", mqtt: "sends an MQTT message", notify: "notifies" };

export function describeAction({ kind, do: action }) {
  if (action?.http) return `${action.http.method} ${action.http.url}`;
  if (action?.mqtt) return `MQTT ${action.mqtt.topic}`;
  return action ? `notifies by ${action.notify.url.split(":")[0]}` : KIND_NAMES[kind];
}

const area = (name, text) => h("textarea", { name, rows: 3, spellcheck: "false" }, text ?? "");
const headerLines = (headers = {}) =>
  Object.entries(headers)
    .map((pair) => pair.join(": "))
    .join("\n");

function parseHeaders(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  if (lines.some((line) => !line.includes(":"))) throw new Error("Write a header as Name: value.");
  return Object.fromEntries(lines.map((line) => line.split(/:(.*)/, 2).map((part) => part.trim())));
}

/** For each kind: its main fields, its further ones, and how their values make the action. */
const KINDS = {
  http: (old) => ({
    main: [
      h(
        "div.request",
        field(
          "Method",
          select(
            "method",
            [...new Set([...METHODS, old.method])].map((m) => [m, m]),
            old.method,
          ),
        ),
        field(
          "URL",
          input("url", { value: old.url, required: true, placeholder: "http://192.168.1.30/open" }),
        ),
      ),
      h(
        "div.pair",
        field("User name", input("username", { value: old.username })),
        field(
          "Password",
          input("password", {
            type: "password",
            value: old.password,
            autocomplete: "new-password",
          }),
        ),
      ),
    ],
    more: [
      field(
        "Headers",
        area("headers", headerLines(old.headers)),
        "One on each line, as Name: value.",
      ),
      field("Body", area("body", old.body)),
      checkbox(
        "sends_event",
        "With no body, a POST, PUT or PATCH sends the event",
        old.body !== "",
      ),
      checkbox("verify_tls", "Check the certificate of an https URL", old.verify_tls !== false),
      field(
        "Other statuses that mean success",
        input("success", { value: old.success?.join(", "), placeholder: "303" }),
      ),
    ],
    value: (values) => ({
      ...old,
      method: values.method,
      url: values.url,
      username: values.username || null,
      password: values.password || null,
      auth: values.username ? old.auth : null,
      headers: parseHeaders(values.headers),
      body: values.body || (values.sends_event ? null : ""),
      verify_tls: Boolean(values.verify_tls),
      success: values.success.split(/[\s,]+/).filter(Boolean),
    }),
  }),
  mqtt: (old) => ({
    main: [
      field(
        "Topic",
        input("topic", { value: old.topic, required: true, placeholder: "cmnd/gate/POWER" }),
      ),
      field("Payload", area("payload", old.payload), "Left empty, the event as JSON."),
      field(
        "Broker",
        input("url", { value: old.url, placeholder: "mqtt://user:password@192.168.1.10" }),
        "Left empty, the one in the settings.",
      ),
    ],
    value: ({ topic, payload, url }) => ({ topic, payload: payload || null, url: url || null }),
  }),
  notify: (old) => ({
    main: [
      field(
        "URL",
        input("url", { value: old.url, required: true }),
        "Any of Apprise's, such as ntfys://HOST/TOPIC, tgram://BOT_TOKEN/CHAT_ID or mailtos://USER:PASSWORD@HOST?to=ADDRESS.",
      ),
      field("Picture", select("picture", PICTURES, old.picture)),
    ],
    more: [
      field("Title", input("title", { value: old.title ?? "{rule}" })),
      field("Message", area("message", old.message ?? "{summary}\n{time}")),
    ],
    value: ({ url, title, message, picture }) => ({ url: url.trim(), title, message, picture }),
  }),
};

/** `value(values)` gives a rule's `do`, `mode` and `max_age_s`. */
export function actionFields(rule, templateNames) {
  const body = h("div.stack");
  const recipes = rule.do ? [["As it is", rule.do], ...RECIPES] : RECIPES;
  const chooser = select(
    "recipe",
    recipes.map(([name], index) => [String(index), name]),
    "0",
  );
  let kind, current;

  function show() {
    const [, action, advice] = recipes[chooser.value];
    [kind] = Object.keys(action);
    current = KINDS[kind](action[kind]);
    const kept = action === rule.do ? rule : { mode: kind === "notify" ? "log" : "command" };
    const age = input("max_age_s", { type: "number", min: 0, step: "any", value: kept.max_age_s });
    const names = templateNames.map((name) => `{${name}}`).join(" ");
    const more = [
      current.more,
      field("Send it as", select("mode", MODES, kept.mode)),
      field(
        "Skip events older than (s)",
        age,
        "Left empty, 30 for a command, and never for a log entry.",
      ),
      h("small", `These are filled in: ${names}`),
    ];
    fill(
      body,
      advice && h("small", advice),
      current.main,
      h("details", h("summary", "More options"), h("div.stack", more)),
    );
  }

  function value(values) {
    if (values.url.includes("//ADDRESS")) throw new Error("Put the relay's address in the URL.");
    return {
      do: { [kind]: current.value(values) },
      mode: values.mode,
      max_age_s: Number(values.max_age_s) || null,
    };
  }

  chooser.addEventListener("change", show);
  show();
  return { element: h("div.stack", field("Action", chooser), body), value };
}
