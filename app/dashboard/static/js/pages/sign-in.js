import { fill, h } from "../dom.js";
import { session, signIn } from "../session.js";
import { brand } from "../ui/brand.js";
import { field, form, input, submitButton } from "../ui/forms.js";

const TOKEN_HINT =
  "An API key, or the value of PLATEWATCH_TOKEN. If none was set, the service's log says which " +
  "file holds it.";
const PASSWORD_HINT = "If you have forgotten it, an admin can give you a new one.";

const secret = (name) =>
  input(name, { type: "password", required: true, autocomplete: "current-password" });

export default function signInPage() {
  const body = h("div.card-body.stack");
  function offer(byName) {
    const name = input("name", { required: true, autocomplete: "username", autocapitalize: "off" });
    const fields = byName
      ? [field("Name", name), field("Password", secret("password"), PASSWORD_HINT)]
      : field("Token", secret("token"), TOKEN_HINT);
    const other = h(
      "button.button.link",
      { type: "button", onclick: () => offer(!byName).querySelector("input").focus() },
      byName ? "Use a token instead" : "Use a name and password instead",
    );
    return fill(body, h("h1", "Sign in"), form(fields, submitButton("Sign in"), signIn), other);
  }
  return h("main.sign-in", brand(), h("div.card", offer(session.has_users)));
}
