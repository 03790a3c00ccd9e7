// The way in, for someone with no session.

import { call } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { brand, card, field, form, input, submit } from "../parts/controls.js";
import { callout } from "../parts/messages.js";

export function signIn(problem) {
  document.title = "Signed out · doorward";
  const secret = input("secret", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
  });

  async function enter() {
    // A whole sign-in link may be pasted too.
    await call("SignIn", { secret: secret.value.trim().split("#code=").at(-1) });
    location.reload();
  }

  return el(
    "main.gate.stack",
    brand(),
    card(
      null,
      el("h1", "Sign in"),
      el("p.quiet", "No alert shows here until you do."),
      problem && callout("bad", problem),
      form(enter, [field("Token", secret, "An admin can make you one."), submit("Sign in")]),
    ),
    el(
      "p.quiet",
      "No token? Run ",
      el("code", "doorward login"),
      " on the server for a one-time link. There is no default password.",
    ),
  );
}
