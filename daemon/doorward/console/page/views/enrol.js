// Puts someone on the list.

import { call } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { endOfDay } from "../lib/format.js";
import { go } from "../lib/router.js";
import { refreshStatus } from "../lib/site.js";
import { card, heading, submit } from "../parts/controls.js";
import { enrolForm } from "../parts/enrol-form.js";
import { toast } from "../parts/messages.js";
import { photoTray } from "../parts/photo-tray.js";
import { expiryField, subjectFields } from "../parts/subject-parts.js";

export function enrol({ signal }) {
  const tray = photoTray(signal);

  async function send({ expires, ...fields }, request) {
    const entry = { ...fields, expireTime: endOfDay(expires) };
    const { subject, created } = await call("CreateSubject", { subject: entry, ...request });
    await refreshStatus();
    toast(
      "good",
      el("bdi", subject.name),
      created ? " is now on the watch list." : " has the new photos.",
    );
    go("subject", { id: subject.id });
  }

  const details = enrolForm(tray, send, [subjectFields(), expiryField("Expires"), submit("Enrol")]);
  return [
    heading("Enrol"),
    el(".columns", card("Photos", tray.node), card("Who and why", details)),
  ];
}
