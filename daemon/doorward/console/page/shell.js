// The frame around the views: navigation, banners, and word of a new match wherever one is.

import { call, may, session } from "./lib/api.js";
import { el, fill, keyed } from "./lib/dom.js";
import { constant } from "./lib/format.js";
import { icon } from "./lib/icons.js";
import { address, current } from "./lib/router.js";
import { MOST_ALERTS, onEvent, site, watch } from "./lib/site.js";
import { switchTheme } from "./lib/theme.js";
import { alarm } from "./parts/alarm.js";
import { brand, iconButton } from "./parts/controls.js";
import { callout, failed, toast, toasts } from "./parts/messages.js";
import { access } from "./views/access.js";
import { audit } from "./views/audit.js";
import { camera } from "./views/camera.js";
import { cameras } from "./views/cameras.js";
import { enrol } from "./views/enrol.js";
import { live } from "./views/live.js";
import { outputs } from "./views/outputs.js";
import { review } from "./views/review.js";
import { subject } from "./views/subject.js";
import { subjects } from "./views/subjects.js";

// `draw({params, signal})` returns a view's elements, or a promise of them. `signal` aborts when
// the view is left. One that `needs` a call is hidden from roles that may not make it.
const VIEWS = {
  live: { title: "Live", icon: "live", draw: live, needs: "PreviewCamera" },
  review: { title: "Review", icon: "review", draw: review, needs: "ListMatches" },
  enrol: { title: "Enrol", icon: "enrol", draw: enrol, needs: "CreateSubject" },
  subjects: { title: "Watch list", icon: "list", draw: subjects, needs: "ListSubjects" },
  subject: { under: "subjects", draw: subject, needs: "GetSubject" },
  cameras: { title: "Cameras", icon: "camera", draw: cameras, needs: "ListCameras" },
  camera: { under: "cameras", draw: camera, needs: "ListCameras" },
  outputs: { title: "Outputs", icon: "bell", draw: outputs, needs: "GetStatus" },
  audit: { title: "Audit", icon: "audit", draw: audit, needs: "ListAuditEntries" },
  access: { title: "Access", icon: "key", draw: access, needs: "ListTokens" },
};

export function shell() {
  const main = el("main.stack", { tabindex: -1 });
  const { nav, mark } = navigation();
  const { banners, showNotices } = bannerStack();
  let leaving = new AbortController();
  let name;

  async function show() {
    leaving.abort();
    const { signal } = (leaving = new AbortController());
    const { view, params } = current();
    name = Object.hasOwn(VIEWS, view) && may(VIEWS[view].needs) ? view : "live";
    mark(VIEWS[name].under ?? name);
    showNotices(name === "live");
    let content;
    try {
      content = await VIEWS[name].draw({ params, signal });
    } catch (failure) {
      content = failed(failure, show);
    }
    if (signal.aborted) return;
    fill(main, content).focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  addEventListener("hashchange", show);
  onEvent((event) => event.match?.alert && announce(event.match));
  show();
  return [
    el("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    el(".shell", el("header.side", brand(), nav, account()), el(".content.stack", banners, main)),
    toasts,
  ];
}

function navigation() {
  const counts = {
    review: el("span.count.bad"),
    cameras: el("span.count.warn", { title: "Cameras that are down" }),
    outputs: el("span.count.warn", { title: "Outputs that are failing" }),
  };
  const links = new Map();
  let title = "";
  for (const [name, view] of Object.entries(VIEWS)) {
    if (view.under || !may(view.needs)) continue;
    links.set(name, el("a", { href: address(name) }, icon(view.icon), view.title, counts[name]));
  }

  function retitle() {
    const { length } = site.alerts;
    const shown = length < MOST_ALERTS ? String(length || "") : `${MOST_ALERTS - 1}+`;
    counts.review.textContent = shown;
    document.title = `${shown && `(${shown}) `}${site.online ? title : "Not connected"} · doorward`;
  }

  function mark(section) {
    for (const [name, link] of links) link.ariaCurrent = name === section ? "page" : null;
    title = VIEWS[section].title;
    retitle();
  }

  watch("alerts", retitle);
  watch("online", retitle);
  watch("status", ({ cameras, outputs }) => {
    counts.outputs.textContent = outputs.filter(({ failure }) => failure).length || "";
    counts.cameras.textContent =
      cameras.filter(({ state }) => state === "CAMERA_STATE_DOWN").length || "";
  });
  return { nav: el("nav", { "aria-label": "Pages" }, [...links.values()]), mark };
}

/** The daemon's notices stay on the Live view, unless it is failing. */
function bannerStack() {
  const offline = el(
    ".offline",
    { role: "alert" },
    callout("bad", "Not connected to doorward, so no alert can reach you. Trying again…"),
  );
  const notices = el(".stack.banners");
  const draw = keyed(notices, ([tone, text]) => callout(tone, withCommands(text)));
  let wanted = false;

  function showNotices(want = wanted) {
    wanted = want;
    const { healthy, notices: texts } = site.status;
    draw(wanted || !healthy ? texts.map((text) => [healthy ? "warn" : "bad", text]) : []);
  }

  watch("status", () => showNotices());
  watch("online", (online) => (offline.hidden = online));
  return { banners: [offline, alarm(), notices], showNotices };
}

function withCommands(text) {
  return text.split("`").map((piece, place) => (place % 2 ? el("code", piece) : piece));
}

function account() {
  const { name, role } = session.caller;
  return el(
    ".account",
    el(".grow", el(".clip", el("strong", name)), el("small", constant(role))),
    iconButton("theme", "Switch between light and dark", switchTheme),
    iconButton("leave", "Sign out", () => call("SignOut").then(() => location.reload())),
  );
}

/** For a screen reader. Others have the alarm. */
function announce({ subjectName, camera }) {
  toast("bad", `${subjectName} may be at ${camera}.`).classList.add("unseen");
}
