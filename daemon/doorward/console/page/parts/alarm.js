// On every page: the newest alert that nobody has taken, with a sound until someone does.

import { call, may, session } from "../lib/api.js";
import { el, keyed } from "../lib/dom.js";
import { recent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { address } from "../lib/router.js";
import { sound, watchAudible } from "../lib/siren.js";
import { onEvent, refreshAlerts, watch } from "../lib/site.js";
import { button } from "./controls.js";
import { callout, toast } from "./messages.js";

export function alarm() {
  const bar = el(".stack.alarm");
  const draw = keyed(bar, banner);
  const muted = callout(
    "warn",
    "This browser keeps the alarm silent until you press something. ",
    button("", "Turn the sound on", () => {}),
  );

  watch("alerts", (events) => {
    const untaken = events.filter(({ match }) => !match.takenBy);
    draw(untaken.length ? [untaken] : []);
    sound(untaken.length > 0);
  });
  // Not at once, or the page would move under the very press that turns the sound on.
  watchAudible((audible) => setTimeout(() => (muted.hidden = audible), 300));
  muted.hidden = true;
  onEvent(({ taking }) => {
    if (taking && taking.author !== session.caller.name)
      toast("info", el("bdi", taking.author), ` has taken the alert at ${taking.camera}.`);
  });
  return [bar, muted];
}

function banner(untaken) {
  const [{ id, time, match }] = untaken;
  const others = untaken.length - 1;

  async function take(events) {
    for (const event of events) await call("TakeAlert", { matchId: event.id });
    await refreshAlerts();
  }

  return el(
    "section.row",
    { "aria-label": "Alarm" },
    icon("bell"),
    el(
      ".grow",
      el("strong", el("bdi", match.subjectName), ` may be at ${match.camera}`),
      el("div", recent(time), others > 0 && ` · ${others} more not taken`),
    ),
    el(
      ".row",
      el("a.button", { href: address("review", { match: id }) }, "Look"),
      may("TakeAlert") && [
        others > 0 && button("", "Take all", () => take(untaken)),
        button(".take", "Take it", () => take([untaken[0]])),
      ],
    ),
  );
}
