// One match in a list.

import { cameraAt } from "../lib/cluster.js";
import { el } from "../lib/dom.js";
import { capital, recent } from "../lib/format.js";
import { address } from "../lib/router.js";
import { badge } from "./messages.js";
import { matchedFace } from "./pictures.js";

const VERDICTS = {
  VERDICT_CONFIRMED: ["good", "Confirmed"],
  VERDICT_REJECTED: ["plain", "Not them"],
};

const HUSHES = { rules: "outside the rules", quiet: "quiet time", paused: "paused" };

function verdictBadge({ verdict }) {
  return verdict in VERDICTS && badge(...VERDICTS[verdict]);
}

export function matchRow({ id, time, node, match }) {
  const words = el(
    ".grow",
    el(".clip", el("strong", match.subjectName)),
    el("div", el("small", recent(time), " · ", cameraAt(match.camera, node))),
    el(
      ".row.labels",
      verdictBadge(match) ||
        badge(match.alert ? "bad" : "plain", `${capital(match.strength)} match`),
      match.category && badge("plain", match.category),
    ),
    match.takenBy && !match.reviewer && el(".clip", el("small", "Taken by ", match.takenBy)),
    match.hush && el(".clip", el("small", `No alert: ${HUSHES[match.hush]}`)),
  );
  return el(
    "li",
    el(
      "a.match",
      { href: address("review", { match: id }), "data-id": id },
      matchedFace(id),
      words,
    ),
  );
}
