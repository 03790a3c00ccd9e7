// The dialog that adds a camera.

import { call } from "../lib/api.js";
import { icon } from "../lib/icons.js";
import { refreshStatus } from "../lib/site.js";
import { cameraForm } from "./camera-form.js";
import { button, submit } from "./controls.js";
import { buttons, dialog } from "./dialogs.js";

export function addCameraButton() {
  return button(".primary", [icon("plus"), "Add a camera"], () => dialog("Add a camera", draw));
}

function draw({ close }) {
  async function save(camera) {
    await call("CreateCamera", { camera });
    await refreshStatus();
    close();
  }
  return cameraForm({ save, footer: (test) => buttons(close, test, submit("Add")) });
}
