// The newest alert that nobody has taken, with a sound until someone does.

import { call } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { recent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { address } from "../lib/router.js";
import { may, session } from "../lib/session.js";
import { soundAlert } from "../lib/siren.js";
import { MOST_ALERTS, onEvent, refreshAlerts, site, WAITING, watch } from "../lib/site.js";
import { button } from "./controls.js";
import { toast } from "./messages.js";

const untakenOf = (events) => events.filter(({ match }) => !match.takenBy);
const take = ({ id }) => call("TakeAlert", { matchId: id });

export function startAlarm() {
  watch("alerts", (events) => soundAlert(untakenOf(events).length > 0));
  if (may("TakeAlert")) addEventListener("keydown", takeByKey);
  onEvent(({ match, taking }) => {
    // For a screen reader. Others have the bar.
    if (match?.alert) toast("bad", sighting(match)).classList.add("unseen");
    if (taking && taking.author !== session.caller.name)
      toast("info", el("bdi", taking.author), ` has taken the alert at ${taking.camera}.`);
  });
}

/** It is updated in place, so that the keyboard keeps its place from one alert to the next. */
export function alarmBar(signal) {
  const words = el(".grow");
  const look = el("a.button", "Look");
  const all = button("", "Take all", () => takeUpTo(newest).then(refreshAlerts));
  const one = button(".take", "Take it", () => take(newest).then(refreshAlerts));
  const actions = el(".row", look, may("TakeAlert") && [all, one]);
  const node = el("section.row.alarm", { "aria-label": "Alarm" }, icon("bell"), words, actions);
  let newest;

  function update(events) {
    const [first, ...others] = untakenOf(events);
    newest = first;
    if (!newest && node.contains(document.activeElement))
      (node.closest("dialog") ?? document.querySelector("main")).focus({ preventScroll: true });
    node.hidden = !newest;
    if (!newest) return;
    const more = `${others.length}${events.length < MOST_ALERTS ? "" : "+"}`;
    fill(
      words,
      el("strong", sighting(newest.match)),
      el("div", recent(newest.time), others.length > 0 && ` · ${more} more not taken`),
    );
    look.href = address("review", { match: newest.id });
    all.hidden = !others.length;
  }

  Object.assign(one, { ariaKeyShortcuts: "Alt+T", title: "Alt+T" });
  watch("alerts", update, signal);
  return node;
}

/** It leaves the focus where it is, so that typing can go on. */
function takeByKey(event) {
  const [newest] = untakenOf(site.alerts);
  if (!newest || event.code !== "KeyT" || !event.altKey || event.ctrlKey) return;
  event.preventDefault();
  if (!event.repeat) take(newest).then(refreshAlerts, ({ message }) => toast("bad", message));
}

function sighting({ subjectName, camera }) {
  return [el("bdi", subjectName), ` may be at ${camera}`];
}

/** Those past the first page too, or each verdict would uncover an old one and sound the alarm. */
async function takeUpTo({ sequence }) {
  let pageToken = "";
  do {
    const page = await call("ListMatches", { ...WAITING, pageToken });
    for (const event of untakenOf(page.events)) if (+event.sequence <= +sequence) await take(event);
    pageToken = page.nextPageToken;
  } while (pageToken);
}
