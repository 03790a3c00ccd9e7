// What is going on now, kept current for every view.

import { call } from "./api.js";
import { follow, hangUp } from "./streams.js";

const POLL_MS = 3000;
const SILENCE_MS = 15_000; // Three heartbeats.
export const MOST_ALERTS = 100;

const changes = new EventTarget();

export const site = {
  online: true, // Whether events are arriving.
  status: null, // The latest GetStatusResponse.
  alerts: [], // The newest alerts that nobody has reviewed.
};

/** Calls `listener` with `site[name]` now, and again after each refresh. */
export function watch(name, listener, signal) {
  changes.addEventListener(name, () => listener(site[name]), { signal });
  listener(site[name]);
}

/** Calls `listener` with each new entry in the daemon's log. */
export function onEvent(listener, signal) {
  changes.addEventListener("event", ({ detail }) => listener(detail), { signal });
}

export const refreshStatus = refresher("status", () => call("GetStatus"));

export const refreshAlerts = refresher("alerts", async () => {
  const request = { verdict: "VERDICT_UNREVIEWED", alertsOnly: true, pageSize: MOST_ALERTS };
  return (await call("ListMatches", request)).events;
});

export async function startSite() {
  set("status", await call("GetStatus"));
  await refreshAlerts();
  followEvents();
  setInterval(refreshStatus, POLL_MS);
}

function followEvents() {
  let cursor = {};
  let silence = setTimeout(hangUp, SILENCE_MS);
  let opening = true;

  function stillAlive() {
    clearTimeout(silence);
    silence = setTimeout(hangUp, SILENCE_MS);
  }

  follow("WatchEvents", {
    request: () => cursor,
    onMessage({ logId, event, heartbeat }) {
      stillAlive();
      cursor = { logId, afterSequence: (event ?? heartbeat).sequence };
      if (opening) set("online", true);
      if (opening || event) {
        refreshAlerts();
        refreshStatus();
      }
      if (event) changes.dispatchEvent(new CustomEvent("event", { detail: event }));
      opening = false;
    },
    onBreak(failure) {
      stillAlive();
      // After a restore the cursor is void. The alerts are listed afresh, so none is missed.
      if (failure?.code === "OUT_OF_RANGE") cursor = {};
      opening = true;
      set("online", false);
    },
  });
}

function set(name, value) {
  site[name] = value;
  changes.dispatchEvent(new Event(name));
}

/** One load runs at a time, and all who ask meanwhile share the next. A failed one is retried. */
function refresher(name, load) {
  let running = Promise.resolve();
  let next = null;
  let retry;

  async function run() {
    next = null;
    clearTimeout(retry);
    try {
      set(name, await load());
    } catch {
      retry = setTimeout(refresh, POLL_MS);
    }
  }

  function refresh() {
    next ??= running = running.then(run);
    return next;
  }

  return refresh;
}
