// One match to judge: the camera's crop beside the enrolled photo, and the verdict.

import { call } from "../lib/api.js";
import { cameraAddress, cameraAt } from "../lib/cluster.js";
import { el, fill } from "../lib/dom.js";
import { capital, moment } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { address } from "../lib/router.js";
import { may } from "../lib/session.js";
import { button, field, form, input, submit } from "./controls.js";
import { badge, callout, facts, toast } from "./messages.js";
import { askToPause } from "./pause.js";
import { enrolledFace, face } from "./pictures.js";

/** `onJudged()` follows a verdict. `next` is a button to show once there is one. */
export async function matchSheet(id, { onJudged, next }) {
  const { time, node, match } = (await call("GetMatch", { id })).event;
  const { subject } = await call("GetSubject", { id: match.subjectId });
  const name = el("a", { href: address("subject", { id: subject.id }) }, subject.name);
  const where = cameraAt(match.camera, node);
  const camera = el("a", { href: cameraAddress(match.camera, node) }, where);
  const seen = el(
    "figure",
    face(match.crop, "The face that the camera saw"),
    el("figcaption", match.crop ? `Seen at ${where}` : "The crop was deleted"),
  );
  const about = facts(
    ["Strength", [el("strong", `${capital(match.strength)} match. `), match.strengthNote]],
    ["Seen", [moment(time), " at ", camera]],
    ["Taken by", !match.reviewer && match.takenBy],
    ["Listed for", subject.reason && el("span.prose", subject.reason)],
  );
  const judged = match.verdict !== "VERDICT_UNREVIEWED";
  return el(
    "article.card.sheet",
    { "data-subject": subject.id },
    el(".pair", seen, enrolledPhotos(subject)),
    el(
      ".stack",
      el(".row", el("h2", name), subject.category && badge("plain", subject.category)),
      about,
      judged ? outcome(id, match, onJudged, next) : may("ReviewMatch") && verdictForm(id, onJudged),
    ),
  );
}

function enrolledPhotos({ id, photos }) {
  const [picture, caption] = [el("div"), el("span")];
  let place = -1;

  function turn() {
    place = (place + 1) % photos.length;
    fill(picture, enrolledFace(id, photos[place].id, "The enrolled photo"));
    fill(caption, photos.length > 1 ? `Enrolled, ${place + 1} of ${photos.length}` : "Enrolled");
  }

  turn();
  return el(
    "figure",
    picture,
    el("figcaption", caption, photos.length > 1 && button(".link", "Next photo", turn)),
  );
}

function verdictForm(matchId, onJudged) {
  const choice = (value, ...style) => Object.assign(submit(...style), { name: "verdict", value });
  // Enter in the note would press the first button, and a verdict must be chosen.
  const note = input("note", {
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  return form(
    (values) => call("ReviewMatch", { matchId, ...values }).then(onJudged),
    [
      field("Note", note, "Optional. “Not them” deletes the camera’s crop."),
      el(
        ".verdicts",
        choice("VERDICT_CONFIRMED", [icon("check"), "Confirm"], ".primary"),
        choice("VERDICT_REJECTED", [icon("cross"), "Not them"], ""),
      ),
    ],
  );
}

function outcome(matchId, match, onJudged, next) {
  const confirmed = match.verdict === "VERDICT_CONFIRMED";
  const said = callout(
    confirmed ? "good" : "info",
    el("strong", confirmed ? "Confirmed by " : "Not them, said ", match.reviewer),
    el("p.prose", match.reviewNote),
  );

  async function keepCrop() {
    const { photosAdded } = await call("AddPhotos", {
      subjectId: match.subjectId,
      photos: [{ matchId }],
    });
    toast(
      "good",
      photosAdded ? "The crop is now one of their photos." : "They already have this photo.",
    );
    await onJudged();
  }

  const actions = el(
    ".row",
    next,
    confirmed &&
      match.crop &&
      may("AddPhotos") &&
      button("", "Add the crop to their photos", keepCrop),
    confirmed &&
      may("PauseAlerts") &&
      button("", "Pause alerts", () => askToPause(match.subjectId)),
    may("ReviewMatch") && button(".bare", "Change the verdict", reopen),
  );
  const node = el(".stack", said, actions);

  function reopen() {
    fill(node, said, verdictForm(matchId, onJudged)).querySelector("input").focus();
  }

  return node;
}
