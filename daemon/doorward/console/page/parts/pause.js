// Holding one subject's alerts for a while.

import { call } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { soon } from "../lib/format.js";
import { may } from "../lib/session.js";
import { button, field, form, input, submit } from "./controls.js";
import { buttons, dialog } from "./dialogs.js";
import { callout, toast } from "./messages.js";

export function pauseNotice({ subjectId, subjectName, endTime, note, author }) {
  return callout(
    "info",
    ["Alerts for ", el("bdi", subjectName), " are paused until ", soon(endTime)],
    [", by ", el("bdi", author), note && [" (", el("bdi", note), ")"], ". "],
    may("PauseAlerts") && button("", "End the pause", () => call("PauseAlerts", { subjectId })),
  );
}

export function askToPause(subjectId) {
  dialog("Pause their alerts", ({ close }) => {
    async function save({ until, note }) {
      const endTime = next(until);
      await call("PauseAlerts", { subjectId, endTime, note });
      close();
      toast("good", "Paused until ", soon(endTime), ".");
    }
    return form(save, [
      el("p", "Their matches are still logged. The pause is audited, and ends by itself."),
      field(
        "Until",
        input("until", { type: "time", required: true }),
        "A time that has passed means tomorrow.",
      ),
      field("Note", input("note"), "Such as who is escorting them."),
      buttons(close, submit("Pause")),
    ]);
  });
}

function next(timeOfDay) {
  const date = new Date();
  date.setHours(...timeOfDay.split(":").map(Number), 0, 0);
  if (date <= Date.now()) date.setDate(date.getDate() + 1);
  return date.toISOString();
}
