// Cameras that other nodes watch. Video stays with its node, so these have no preview.

import { call } from "../lib/api.js";
import { consoleAddress } from "../lib/cluster.js";
import { el, keyed } from "../lib/dom.js";
import { address } from "../lib/router.js";
import { site, watch } from "../lib/site.js";
import { cameraState } from "./camera-tiles.js";
import { card } from "./controls.js";

/** `note` stands beside its name. Only one that has a page here is `linked`. */
export function cameraLine(camera, note, linked) {
  const { name, reason } = camera;
  const title = linked ? el("a", { href: address("camera", { name }) }, name) : el("bdi", name);
  return el(
    "li",
    el(".row.apart", el("span", title, " ", el("small", note)), cameraState(camera)),
    reason && el("small", reason),
  );
}

/** `view` is the part of an address after the console's own. */
export function consoleLink(node, view = "") {
  const href = consoleAddress(node);
  const attributes = { href: href + view, target: "_blank", rel: "noreferrer" };
  return href && el("a.button", attributes, "Open its console");
}

/** The pooled cameras that this node does not watch. */
export function pooledElsewhere(signal) {
  const list = el("ul.camera-list");
  const node = card("Pooled cameras at other nodes", list);
  const line = (camera) => cameraLine(camera, camera.node && `at ${camera.node}`, true);
  const draw = keyed(list, line, (camera) => JSON.stringify([camera, site.online]));

  function show({ cameras }) {
    draw(cameras.filter((camera) => camera.node !== site.status.node));
    node.hidden = !list.children.length;
  }

  const refresh = () => call("ListCameras").then(show, () => {}); // The banner tells of a lost daemon.
  node.hidden = true;
  watch("status", refresh, signal);
  return node;
}
