// A cluster's machines, as this one sees them.

import { isHere } from "../lib/cluster.js";
import { el, keyed } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { site, watch } from "../lib/site.js";
import { heading } from "../parts/controls.js";
import { cameraLine, consoleLink } from "../parts/far-cameras.js";
import { badge, facts } from "../parts/messages.js";

export function nodes({ signal }) {
  const cards = el(".nodes");
  const draw = keyed(cards, ([node, standing]) => nodeCard(node, standing));
  const update = () => draw(site.status.cluster.nodes.map((node) => [node, standingOf(node)]));
  watch("status", update, signal);
  watch("online", update, signal);
  return [heading("Nodes"), cards];
}

/** A node that is cut off cannot tell how the others are. */
function standingOf({ name, up }) {
  const { connected } = site.status.cluster;
  if (!site.online || !(connected || isHere(name))) return ["plain", "Unknown"];
  if (!connected) return ["warn", "Cut off"];
  return up ? ["good", "Up"] : ["bad", "Stopped or cut off"];
}

function nodeCard(node, [tone, words]) {
  const { name, up, profile, version, cameras } = node;
  const here = isHere(name);
  const link = !here && consoleLink(name);
  const line = (camera) =>
    cameraLine(
      up ? camera : { name: camera.name },
      camera.pooled && "pooled",
      here || camera.pooled,
    );
  return el(
    "section.card.stack",
    { "aria-label": name },
    el(
      ".row.apart",
      el(".row", el("h2", name), here && badge("info", "This node")),
      el(`span.state.${tone}`, words),
    ),
    facts(
      ["Profile", profile],
      ["Version", version],
      ["Behind by", lag(node) || (tone === "good" && "Nothing")],
      ["Cameras", !cameras.length && "None"],
      ["Console", !here && !link && (node.consoleUrl ? el("code", node.consoleUrl) : "Off")],
    ),
    cameras.length > 0 && el("ul.camera-list", cameras.map(line)),
    link && el(".row", link),
  );
}

function lag({ changesBehind, eventsBehind, eventsUnpublished }) {
  return [
    +changesBehind && `${count(changesBehind, "change")} to the list`,
    +eventsBehind && `${count(eventsBehind, "event")} to log`,
    +eventsUnpublished && `${count(eventsUnpublished, "event")} to publish`,
  ]
    .filter(Boolean)
    .join(", ");
}
