// Every camera, with how well it is doing.

import { el } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { may } from "../lib/session.js";
import { watch } from "../lib/site.js";
import { addCameraButton } from "../parts/add-camera.js";
import { cameraTiles } from "../parts/camera-tiles.js";
import { heading } from "../parts/controls.js";
import { empty } from "../parts/messages.js";
import { timeline } from "../parts/timeline.js";

export async function cameras({ signal }) {
  const none = el(
    ".card",
    empty(
      "camera",
      "No cameras yet",
      "Any camera with an RTSP or HTTP stream will do. Adding one needs no restart.",
    ),
  );
  watch("status", (status) => (none.hidden = status.cameras.length > 0), signal);
  const tiles = cameraTiles(signal, details);
  tiles.classList.add("small");
  const title = heading("Cameras", may("CreateCamera") && addCameraButton());
  return [title, none, tiles, await timeline(signal)];
}

function details({ visits, matches, unusableShare, zone }) {
  const seen = `${count(visits, "visit")}, ${count(matches, "match", "matches")}, ${percent(unusableShare)} with no usable view`;
  return [
    el("small", +visits ? seen : "No visits yet"),
    el("small", zone.length ? "Watches a zone" : "Watches the whole picture"),
  ];
}
