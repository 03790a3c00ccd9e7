// The view for a shift: every camera, and the alerts that wait for someone.

import { call } from "../lib/api.js";
import { el, fill, keyed } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { address } from "../lib/router.js";
import { watch } from "../lib/site.js";
import { cameraTiles } from "../parts/camera-tiles.js";
import { heading } from "../parts/controls.js";
import { firstRun } from "../parts/first-run.js";
import { matchRow } from "../parts/match-row.js";
import { empty } from "../parts/messages.js";
import { pauseNotice } from "../parts/pause.js";

const SHOWN = 8;

export async function live({ signal }) {
  const summary = el("span.quiet");
  watch("status", (status) => fill(summary, summarise(status)), signal);
  const left = el(".stack", await firstRun(signal), cameraTiles(signal));
  return [heading("Live", summary), pauses(signal), el(".columns.live", left, alerts(signal))];
}

function summarise({ cameras, subjects, subjectsExpired }) {
  const watched = cameras.filter(({ state }) => /WATCHING|DEGRADED/.test(state)).length;
  const some = watched < cameras.length ? `${watched} of ` : "";
  const people = count(subjects - subjectsExpired, "person", "people");
  return cameras.length > 0 && `Watching ${some}${count(cameras.length, "camera")} for ${people}`;
}

/** Listed again with each status, since a pause ends with no event. */
function pauses(signal) {
  const node = el(".stack.banners");
  const draw = keyed(node, pauseNotice);
  const refresh = () =>
    call("ListPauses").then(
      (answer) => draw(answer.pauses),
      () => {}, // The banner tells of a lost daemon.
    );
  watch("status", refresh, signal);
  return node;
}

function alerts(signal) {
  const list = el("ul.matches");
  const draw = keyed(list, matchRow);
  const nothing = empty(
    "bell",
    "No alerts waiting",
    "When a camera sees someone on the list, it shows here at once.",
  );
  const more = el(".more", el("a", { href: address("review") }, "See all that are waiting"));

  function update(events) {
    draw(events.slice(0, SHOWN));
    nothing.hidden = events.length > 0;
    more.hidden = events.length <= SHOWN;
  }

  watch("alerts", update, signal);
  return el("section.card.flush.alerts", el("h2", "Alerts"), list, nothing, more);
}
