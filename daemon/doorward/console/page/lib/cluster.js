// Where things are, in a cluster. On a single machine everything is here.

import { address } from "./router.js";
import { site } from "./site.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const EVERY_ADDRESS = ["0.0.0.0", "[::]"];

export const isHere = (node) => !site.status.cluster || node === site.status.node;

/** Two nodes may each have a camera of one name. */
export const cameraAt = (name, node) => (site.status.cluster ? `${name} (${node})` : name);

/** Where to read about a camera. Another node's own camera has no page here. */
export const cameraAddress = (name, node) =>
  isHere(node) ? address("camera", { name }) : address("nodes");

/** Every node's. Of a node that is not up, they are as it last said. */
export function allCameras() {
  const { cluster, cameras } = site.status;
  return cluster ? cluster.nodes.flatMap((node) => node.cameras) : cameras;
}

/** A node's console, unless it has none that a link from this page could reach. */
export function consoleAddress(name) {
  const given = site.status.cluster.nodes.find((node) => node.name === name)?.consoleUrl;
  if (!URL.canParse(given)) return null;
  const { protocol, hostname, href } = new URL(given);
  const outOfReach =
    EVERY_ADDRESS.includes(hostname) ||
    (LOOPBACK.test(hostname) && !LOOPBACK.test(location.hostname));
  return ["http:", "https:"].includes(protocol) && !outOfReach ? href : null;
}
