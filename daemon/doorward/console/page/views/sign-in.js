// What shows in place of the shell, while there is no session.

import { el } from "../lib/dom.js";
import { soundAlert, soundFault } from "../lib/siren.js";
import { brand, button, card, submit } from "../parts/controls.js";
import { callout } from "../parts/messages.js";
import { tokenForm } from "../parts/token-form.js";

export function signIn(problem, onSignedIn) {
  return gate(
    "Sign in",
    el("p.quiet", "No alert shows here until you do."),
    problem && callout("bad", problem),
    ways(onSignedIn),
  );
}

/** A screen that has stopped alerting must not pass for a quiet night. */
export function signedOut() {
  soundAlert(false);
  soundFault(true);
  const silence = button("", "Silence", () => {
    soundFault(false);
    silence.remove();
  });
  const node = gate(
    "Signed out: no alerts",
    el(
      "p",
      { role: "alert" },
      "The session has ended. No alert can reach this screen until someone signs in.",
    ),
    silence,
    ways(() => location.reload()),
  );
  node.classList.add("ended");
  return node;
}

export function unreachable() {
  return gate("Not connected", callout("bad", "doorward is not answering. Trying again…"));
}

function ways(onSignedIn) {
  const command = el("code", "doorward login");
  return [
    tokenForm(onSignedIn, submit("Sign in")),
    el("small", "No token? Run ", command, " on the server for a one-time link."),
  ];
}

function gate(title, ...content) {
  document.title = `${title} · doorward`;
  return el("main.gate.stack", brand(), card(null, el("h1", title), content));
}
