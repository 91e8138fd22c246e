import { api, path } from "../api.js";
import { h } from "../dom.js";
import { goTo } from "../router.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialog.js";
import { field, input, select, valuesOf } from "../ui/forms.js";
import { showCheck } from "./check.js";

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

/** Adds a camera, or changes the one that is given. */
export function openCameraForm(camera) {
  const report = h("div.stack.report");
  const isFixed = camera?.origin === "command_line";

  async function submit(values) {
    const saved = await (camera
      ? api.patch(path`v1/cameras/${camera.id}`, bodyOf(values))
      : api.post("v1/cameras", bodyOf(values)));
    goTo(path`#/cameras/${saved.id}`);
  }
  function test() {
    const form = dialog.querySelector("form");
    const { source, rotation, regions } = bodyOf(valuesOf(form));
    if (!form.elements.source.reportValidity()) return;
    return showCheck(report, { camera_id: camera?.id, source, rotation, regions });
  }

  const dialog = formDialog({
    title: camera ? `Change ${camera.name}` : "Add a camera",
    fields: [identityFields(camera, isFixed), viewFields(camera), report],
    action: camera ? "Save" : "Add",
    extra: !isFixed && button("Test", test, { look: "apart" }),
    submit,
  });
}

const bodyOf = ({ name, source, regions, rotation, direction }) => ({
  name,
  source,
  regions: regions
    .toLowerCase()
    .split(/[\s,;]+/)
    .filter(Boolean),
  rotation: Number(rotation),
  direction: direction || null,
});

function identityFields(camera, disabled) {
  const placeholder = "rtsp://user:password@192.168.1.20/stream1";
  const hint = disabled
    ? "The name and the address come from the command line."
    : camera?.source.includes("***")
      ? "Leave *** as it is to keep the password. For another host, type the password again."
      : "An RTSP or HTTP-MJPEG address. Type the password as it is, special characters and all.";
  return [
    field(
      "Name",
      input("name", {
        value: camera?.name,
        required: true,
        maxlength: 100,
        placeholder: "Front gate",
        disabled,
      }),
    ),
    field(
      "Address",
      input("source", {
        value: camera?.source,
        required: true,
        inputmode: "url",
        autocapitalize: "none",
        placeholder,
        disabled,
      }),
      hint,
    ),
  ];
}

const viewFields = (camera) => [
  h(
    "div.pair",
    field("Rotation", select("rotation", ROTATIONS, String(camera?.rotation ?? 0))),
    field("Vehicles to report", select("direction", DIRECTIONS, camera?.direction ?? "")),
  ),
  field(
    "Regions",
    input("regions", { value: camera?.regions.join(", "), placeholder: "As the service is set" }),
    "Optional. The plate formats to expect, such as gb, de, eu or us.",
  ),
];
