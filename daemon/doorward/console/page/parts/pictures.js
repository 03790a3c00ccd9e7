// Faces and whole scenes. Pictures arrive as base64 and live only in the page.

import { call } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { icon } from "../lib/icons.js";

export const jpeg = (base64) => `data:image/jpeg;base64,${base64}`;

export function face(base64, alt = "") {
  return el(".face", picture(base64, alt));
}

export function enrolledFace(subjectId, photoId = "", alt = "") {
  return lazyFace(alt, async () => (await call("GetPhoto", { subjectId, photoId })).photo.image);
}

export function matchedFace(id) {
  return lazyFace("", async () => (await call("GetMatch", { id })).event.match.crop);
}

function picture(base64, alt) {
  return base64 ? el("img", { src: jpeg(base64), alt }) : icon("photo");
}

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** It is fetched once it is on screen, so a long list costs only what shows. */
function lazyFace(alt, load) {
  const node = el(".face");
  const observer = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    fill(node, picture(await load().catch(() => ""), alt));
  });
  observer.observe(node);
  return node;
}

/** A picture with a box on each face. With `onPick(box)`, the boxes are buttons. */
export function scene(alt, onPick) {
  // A canvas, since a browser may cache each picture that an `img` has shown in a long shift.
  const canvas = el("canvas", { role: "img", "aria-label": alt });
  const boxes = el(".boxes");
  const cover = el(".cover");
  const node = el(".scene", canvas, boxes, cover);
  let shown = [];
  let turns = 0;

  // Boxes are moved and never replaced, or a press that spans two frames would be lost.
  function boxAt(place) {
    const pick = onPick && { type: "button", onclick: () => onPick(shown[place].box) };
    return (
      boxes.children[place] ??
      boxes.appendChild(el(pick ? "button" : "div", pick ?? {}, el("span")))
    );
  }

  async function show(base64, { width, height, faces }) {
    const turn = ++turns;
    const bitmap = await createImageBitmap(new Blob([bytesOf(base64)]));
    if (turn !== turns) return bitmap.close();
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height, hidden: false });
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
    node.style.setProperty("--shape", width / height);
    cover.hidden = true;
    shown = faces;
    while (boxes.children.length > faces.length) boxes.lastChild.remove();
    faces.forEach(({ box, subjectName, flaw }, place) => {
      const outline = boxAt(place);
      outline.className = `box ${subjectName ? "named" : flaw ? "flawed" : "usable"}`;
      outline.firstChild.textContent = subjectName || capital(flaw);
      if (onPick) outline.ariaLabel = `Pick face ${place + 1}`;
      Object.assign(outline.style, {
        left: `${(100 * box.x) / width}%`,
        top: `${(100 * box.y) / height}%`,
        width: `${(100 * box.width) / width}%`,
        height: `${(100 * box.height) / height}%`,
      });
    });
  }

  /** The old picture goes, so that it cannot pass for a live one. */
  function blank(text) {
    turns++;
    canvas.hidden = true;
    fill(boxes);
    fill(cover, icon("camera"), el("p", text)).hidden = false;
  }

  return { node, show, blank };
}
