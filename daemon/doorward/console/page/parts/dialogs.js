// Modal dialogs.

import { el } from "../lib/dom.js";
import { session } from "../lib/session.js";
import { alarmBar } from "./alarm.js";
import { button, form, submit } from "./controls.js";

/** `draw({close, signal})` gives the content. `signal` aborts when the dialog closes. */
export function dialog(title, draw) {
  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, session.signal]);
  const close = () => node.close();
  const content = el(".stack", el("h2", title), draw({ close, signal }));
  const node = el("dialog", { "aria-label": title, onclose: () => closing.abort() }, content);
  signal.addEventListener("abort", () => node.remove());
  addEventListener("hashchange", close, { signal });
  document.body.append(node);
  node.showModal();
  // The page's own alarm is now out of reach. Added last, this one does not take the first focus.
  content.prepend(alarmBar(signal));
}

/** A dialog's buttons: Cancel, and then `others`. */
export function buttons(close, ...others) {
  return el(".row.end.buttons", button("", "Cancel", close), others);
}

/** Asks before something that cannot be undone. */
export function confirmFirst(title, text, label, action) {
  dialog(title, ({ close }) =>
    form(
      () => action().then(close),
      [el("p", text), buttons(close, submit(label, ".primary.danger"))],
    ),
  );
}
