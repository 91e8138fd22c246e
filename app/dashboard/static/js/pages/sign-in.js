import { h } from "../dom.js";
import { signIn } from "../session.js";
import { brand } from "../ui/brand.js";
import { field, form, input, submitButton } from "../ui/forms.js";

const HINT =
  "The value of PLATEWATCH_TOKEN. If none was set, the service's log says which file holds it.";

export default function signInPage(onSignedIn) {
  const token = input("token", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const submit = (values) => signIn(values.token).then(onSignedIn);
  const content = form(field("Token", token, HINT), submitButton("Sign in"), submit);
  return h(
    "main.sign-in",
    brand(),
    h("div.card", h("div.card-body.stack", h("h1", "Sign in"), content)),
  );
}
