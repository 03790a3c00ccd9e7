// Says, live, whether the faces in a camera's view are usable, and keeps the score.

import { el, fill } from "../lib/dom.js";
import { capital, count } from "../lib/format.js";
import { button, card } from "./controls.js";
import { callout, shareRow } from "./messages.js";

/** Give `onFaces` each frame's faces. */
export function walkTest() {
  const now = el(".walk-now", { role: "status" });
  const score = el(".stack");
  const views = new Map(); // By flaw, with "" for the usable.
  let said;

  function drawScore() {
    const total = [...views.values()].reduce((sum, seen) => sum + seen, 0);
    const rows = [...views]
      .sort()
      .map(([flaw, seen]) =>
        shareRow(capital(flaw || "usable"), seen / total, flaw ? "warn" : "good"),
      );
    fill(
      score,
      rows,
      total > 0 && el("small", `Of ${count(total, "view")} since this test began.`),
    );
  }

  function onFaces(faces) {
    for (const { flaw } of faces) views.set(flaw, (views.get(flaw) ?? 0) + 1);
    if (faces.length) drawScore();
    const nearest = faces.toSorted((a, b) => b.box.width - a.box.width)[0];
    const state = nearest ? nearest.flaw : null;
    if (state !== said) fill(now, verdict(nearest));
    said = state;
  }

  function restart() {
    views.clear();
    drawScore();
  }

  onFaces([]);
  const head = el(".row.apart", el("h2", "Walk test"), button(".bare", "Start again", restart));
  return { node: card(null, head, now, score), onFaces };
}

function verdict(face) {
  if (!face)
    return callout(
      "info",
      el("h3", "No face in view"),
      "Walk past as a visitor would. A face that is very small, or outside the zone, is not found at all.",
    );
  if (face.flaw) return callout("warn", el("h3", capital(face.flaw)), face.advice);
  return callout("good", el("h3", "Usable"), "This view is good enough to check against the list.");
}
