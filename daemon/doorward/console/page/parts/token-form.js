// Swaps a token for a session.

import { call } from "../lib/api.js";
import { field, form, input } from "./controls.js";

/** `onSignedIn()` follows once the browser holds the new session. `footer` has the buttons. */
export function tokenForm(onSignedIn, footer) {
  const token = input("secret", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  requestAnimationFrame(() => token.focus());

  async function enter({ secret }) {
    // A whole sign-in link may be pasted too.
    await call("SignIn", { secret: secret.trim().split("#code=").at(-1) });
    await onSignedIn();
  }

  return form(enter, [field("Token", token, "An admin can make you one."), footer]);
}
