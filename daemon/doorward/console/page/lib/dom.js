// Builds elements. A string always becomes a text node, so users' text is never markup.

const SVG = "http://www.w3.org/2000/svg";

/** `el("a.button.primary", {href, onclick}, "text", child)`. The attributes are optional. */
export function el(selector, ...rest) {
  return build(selector, rest, (tag) => document.createElement(tag));
}

export function svg(selector, ...rest) {
  return build(selector, rest, (tag) => document.createElementNS(SVG, tag));
}

/** Replaces the children. Arrays are flattened, and what is false, null or "" is left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return parent;
}

/**
 * Returns a function that shows one child for each item. A child is drawn again only when its
 * `key` changes, so the others keep their focus, selection and pictures.
 */
export function keyed(parent, draw, key = JSON.stringify) {
  let shown = new Map();
  return (items) => {
    const wanted = new Map(items.map((item) => [key(item), shown.get(key(item)) ?? draw(item)]));
    for (const [name, child] of shown) if (!wanted.has(name)) child.remove();
    [...wanted.values()].forEach((child, place) => {
      const there = parent.children[place] ?? null;
      if (there !== child) parent.insertBefore(child, there);
    });
    shown = wanted;
  };
}

function build(selector, rest, create) {
  const [tag, ...classes] = selector.split(".");
  const node = create(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, rest);
}
