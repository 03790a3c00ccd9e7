// Leads from an empty state to a first match.

import { call } from "../lib/api.js";
import { allCameras, cameraAddress } from "../lib/cluster.js";
import { el, keyed } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { address } from "../lib/router.js";
import { may } from "../lib/session.js";
import { onEvent, site, watch } from "../lib/site.js";
import { addCameraButton } from "./add-camera.js";

const link = (href, label) => el("a.button.primary", { href }, label);

const STEPS = [
  {
    title: "Add a camera",
    text: "One that sees faces from the front as people come in, at about head height.",
    action: () => (may("CreateCamera") ? addCameraButton() : el("small", "An admin can add one.")),
  },
  {
    title: "Enrol someone",
    text: "Start with yourself, from a photo or straight from the camera.",
    action: () =>
      may("CreateSubject")
        ? link(address("enrol"), "Enrol someone")
        : el("small", "An operator can enrol."),
  },
  {
    title: "Walk past the camera",
    text: "The alert shows on this page. If none comes, the walk test says why.",
    action() {
      const { name, node } = site.status.cameras[0] ?? allCameras()[0];
      return link(cameraAddress(name, node), "Open the walk test");
    },
  },
];

export async function firstRun(signal) {
  const list = el("ol.steps");
  const node = el("section.card.stack", el("h2", "Three steps to a first match"), list);
  const draw = keyed(list, step);
  let matched = (await call("ListMatches", { pageSize: 1 })).events.length > 0;

  function update() {
    const done = [allCameras().length > 0, site.status.subjects > 0, matched];
    // Matches are not kept for ever, and a quiet month is no first run.
    if (!done.includes(false)) localStorage.introduced = site.status.logId;
    node.hidden = done[0] && done[1] && localStorage.introduced === site.status.logId;
    const next = done.indexOf(false);
    draw(done.map((isDone, place) => [place, isDone ? "done" : place === next ? "next" : "later"]));
  }

  onEvent((event) => (matched ||= Boolean(event.match)), signal);
  watch("status", update, signal);
  return node;
}

function step([place, stage]) {
  const { title, text, action } = STEPS[place];
  const mark = el(
    ".mark",
    stage === "done" ? [icon("check"), el("span.unseen", "Done")] : place + 1,
  );
  return el(
    `li.${stage}`,
    mark,
    el(".stack.tight", el("h3", title), el("p.quiet", text), stage === "next" && action()),
  );
}
