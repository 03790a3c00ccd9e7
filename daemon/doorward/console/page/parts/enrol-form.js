// A form that sends a tray's photos, and offers a way on where the daemon has doubts.

import { Failure } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { button, form } from "./controls.js";

const REMEDIES = {
  REFUSAL_REASON_NAME_TAKEN: ["Add the photos to that subject", "allowExisting"],
  REFUSAL_REASON_ALREADY_LISTED: ["It is someone else: go ahead", "force"],
  REFUSAL_REASON_NOT_ALIKE: ["It is the same person: go ahead", "force"],
};

/** `send(values, request)` gets the fields, and the photos with any overrides that were chosen. */
export function enrolForm(tray, send, children) {
  let overrides = {};
  let overriding = false;

  async function action(values) {
    if (!overriding) overrides = {}; // An override holds only for the refusal that offered it.
    overriding = false;
    const photos = await tray.uploads();
    if (!photos.length)
      throw new Failure({ code: "INVALID_ARGUMENT", message: "Add a usable photo first." });
    await send(values, { photos, ...overrides });
  }

  function remedy({ reason }) {
    const [label, flag] = REMEDIES[reason] ?? [];
    function insist() {
      overrides[flag] = overriding = true;
      node.requestSubmit();
    }
    return label && el("p.remedy", button("", label, insist));
  }

  const node = form(action, children, remedy);
  return node;
}
