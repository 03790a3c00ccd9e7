// Says, live, whether the faces in a camera's view are usable, and keeps the score.

import { el, fill } from "../lib/dom.js";
import { capital, count } from "../lib/format.js";
import { button, card } from "./controls.js";
import { callout, shareRow } from "./messages.js";

/**
 * Give `onFrame` each frame, and lay `gauge` over the picture. Faces under `minFace()` pixels are
 * not even sought, so the gauge lets the walker see that theirs is one.
 */
export function walkTest(minFace) {
  const gauge = el(".gauge", el("span", "Smallest face"));
  const now = el(".walk-now", { role: "status" });
  const score = el(".stack");
  const views = new Map(); // By flaw, with "" for the usable.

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

  function onFrame(frame) {
    const faces = frame?.faces ?? [];
    gauge.hidden = !frame;
    if (frame) gauge.style.width = `${(100 * minFace()) / frame.width}%`;
    for (const { flaw } of faces) views.set(flaw, (views.get(flaw) ?? 0) + 1);
    if (faces.length) drawScore();
    const nearest = faces.toSorted((a, b) => b.box.width - a.box.width)[0];
    const latest = frame ? verdict(nearest, minFace()) : callout("info", el("h3", "No picture"));
    // A screen reader repeats whatever is put in.
    if (latest.textContent !== now.textContent) fill(now, latest);
  }

  function restart() {
    views.clear();
    drawScore();
  }

  onFrame(null);
  const head = el(".row.apart", el("h2", "Walk test"), button(".bare", "Start again", restart));
  return { node: card(null, head, now, score), gauge, onFrame };
}

function verdict(face, minFace) {
  if (!face)
    return callout(
      "info",
      el("h3", "No face, or too small"),
      `Walk past as a visitor would, inside any zone. If your face is narrower than the dashed square (${minFace} pixels), move the camera closer, zoom in, or use its higher resolution.`,
    );
  if (face.flaw) return callout("warn", el("h3", capital(face.flaw)), face.advice);
  return callout("good", el("h3", "Usable"), "This view is good enough to check against the list.");
}
