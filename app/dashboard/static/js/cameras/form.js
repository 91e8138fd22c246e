import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { goTo } from "../router.js";
import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { checkbox, field, form, input, select, submitButton, valuesOf } from "../ui/forms.js";
import { notice } from "../ui/states.js";
import { checkReport, waiting } from "./check.js";
import { discovery } from "./discovery.js";

const ROTATIONS = [
  ["0", "Upright"],
  ["90", "90° clockwise"],
  ["180", "180°"],
  ["270", "90° anticlockwise"],
];
const DIRECTIONS = [
  ["", "Any direction"],
  ["approaching", "Approaching"],
  ["receding", "Driving away"],
  ...["left", "right", "up", "down"].map((way) => [way, `Moving ${way}`]),
];
const UNTESTED = ["name", "clips"];

/** A host, a web page or an ONVIF service, whose streams have yet to be found. */
const namesNoStream = (address) => /^(https?:\/\/)?[^/]+\/?$|\/onvif\/device/i.test(address);

/** Adds a camera, or changes the one that is given. From a bare address it finds the streams. */
export function openCameraForm(camera) {
  const [report, channels] = [h("div.stack.report"), h("div", { hidden: true })];
  const isFixed = camera?.origin === "command_line";
  const submit = submitButton("");
  let edits = 0;
  let searched = camera && withoutLogin(camera.source);

  const address = () => fields.source.value.trim();
  const mustSearch = () => !isFixed && address() !== searched && namesNoStream(address());
  const nameButton = () => (submit.textContent = mustSearch() ? "Connect" : camera ? "Save" : "Add");

  /** A report holds only for what was tested. */
  function edited({ target }) {
    if (UNTESTED.includes(target.name)) return;
    edits++;
    fill(report);
    if (target === fields.source) channels.hidden = true;
    nameButton();
  }

  function choose({ name, source, motion_source: small }) {
    fields.name.placeholder = name || "Front gate";
    fields.name.dataset.found = name;
    fields.source.value = searched = source;
    fields.motion_source.value = small ?? "";
  }

  async function findStreams() {
    const { user, password } = valuesOf(element);
    // A web address may be an MJPEG stream itself, so the next press takes it as it stands.
    const typed = address();
    if (typed.includes("://") && !typed.includes("/onvif/")) searched = typed;
    const { items } = await api.post("v1/cameras/streams", { address: typed, user, password });
    if (address() !== typed) return;
    const options = items.map(({ name }, index) => [String(index), name]);
    const list = select("channel", options, "0");
    list.oninput = () => choose(items[list.value]);
    fill(channels, field("Channel", list)).hidden = items.length === 1;
    choose(items[0]);
  }

  async function test() {
    if (!fields.source.reportValidity()) return;
    const mine = ++edits;
    const show = (content) =>
      mine === edits && fill(report, content).scrollIntoView({ block: "nearest" });
    try {
      if (mustSearch()) {
        show(waiting("Looking for its streams…"));
        await findStreams().finally(nameButton);
      }
      show(waiting());
      const { name, ...trial } = bodyOf(valuesOf(element));
      show(await checkReport({ ...trial, camera_id: camera?.id }));
    } catch (error) {
      show(notice("bad", error.message));
    }
  }

  async function save(values) {
    if (mustSearch()) return test();
    const body = bodyOf(values);
    body.name = values.name?.trim() || camera?.name || fields.name.dataset.found;
    if (!body.name) {
      fields.name.focus();
      throw new Error("Give the camera a name.");
    }
    const saved = await (camera
      ? api.patch(path`v1/cameras/${camera.id}`, { ...body, version: camera.version })
      : api.post("v1/cameras", body));
    dialog.close();
    goTo(path`#/cameras/${saved.id}`);
  }

  function pick({ address: found }) {
    fields.source.value = found;
    fields.source.dispatchEvent(new Event("input", { bubbles: true }));
    fields.user.focus();
  }

  const parts = [
    !camera && discovery(pick),
    addressFields(camera, isFixed),
    channels,
    report,
    nameField(camera, isFixed),
    moreFields(camera),
  ];
  const cancel = button("Cancel", () => dialog.close());
  const tools = [!isFixed && button("Test", test, { look: "apart" }), cancel, submit];
  const element = form(parts, tools, save);
  const fields = element.elements;
  element.classList.add("camera-form");
  element.addEventListener("input", edited);
  const dialog = openDialog(camera ? `Change ${camera.name}` : "Add a camera", element);
  nameButton();
}

const bodyOf = (values) => ({
  source: values.source,
  user: values.user?.trim(),
  password: values.password || undefined,
  motion_source: values.motion_source.trim() || null,
  clips: Boolean(values.clips),
  flip: Boolean(values.flip),
  min_confidence: values.min_confidence ? Number(values.min_confidence) : null,
  regions: values.regions
    .toLowerCase()
    .split(/[\s,;]+/)
    .filter(Boolean),
  rotation: Number(values.rotation),
  direction: values.direction || null,
});

const withoutLogin = (source) => source.replace("://***@", "://");

const urlInput = (name, attributes) =>
  input(name, { inputmode: "url", autocapitalize: "none", ...attributes });

function addressFields(camera, disabled) {
  const hint = disabled
    ? "The name and the address come from the command line."
    : "The camera's IP address is enough. An RTSP or MJPEG URL works too.";
  const value = camera && withoutLogin(camera.source);
  const source = urlInput("source", { value, required: true, placeholder: "192.168.1.20", disabled });
  const user = input("user", { value: camera?.user, autocapitalize: "none", maxlength: 100 });
  const password = input("password", {
    type: "password",
    autocomplete: "new-password",
    maxlength: 100,
    placeholder: camera?.user && "Unchanged",
  });
  return [
    field("Address", source, hint),
    !disabled && h("div.pair", field("User", user), field("Password", password)),
  ];
}

const nameField = (camera, disabled) => [
  field(
    "Name",
    input("name", { value: camera?.name, maxlength: 100, placeholder: "Front gate", disabled }),
  ),
  checkbox("clips", "Keep a clip of each pass", camera?.clips),
];

function moreFields(camera) {
  const asTheService = "As the service is set";
  const confidence = { type: "number", min: 0, max: 1, step: "any", placeholder: asTheService };
  const fields = [
    field(
      "Small stream",
      urlInput("motion_source", { value: camera?.motion_source }),
      "The camera's substream. With it, the main one is decoded only while something moves.",
    ),
    h(
      "div.pair",
      field("Rotation", select("rotation", ROTATIONS, String(camera?.rotation ?? 0))),
      field("Vehicles to report", select("direction", DIRECTIONS, camera?.direction ?? "")),
    ),
    checkbox("flip", "The picture is mirrored", camera?.flip),
    h(
      "div.pair",
      field(
        "Regions",
        input("regions", { value: camera?.regions.join(", "), placeholder: asTheService }),
        "Such as gb, de, eu or us.",
      ),
      field(
        "Least confidence",
        input("min_confidence", { value: camera?.min_confidence, ...confidence }),
        "From 0 to 1.",
      ),
    ),
  ];
  const summary = h("summary", "More settings");
  return h("details.more-settings", { open: Boolean(camera) }, summary, h("div.stack", fields));
}
