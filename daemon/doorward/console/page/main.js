// Signs in, and then hands over to the shell until the session ends.

import { call } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { session } from "./lib/session.js";
import { startSite } from "./lib/site.js";
import { restoreTheme } from "./lib/theme.js";
import { shell } from "./shell.js";
import { signedOut, signIn, unreachable } from "./views/sign-in.js";

const RETRY_MS = 2000;

const linkCode = () => new URLSearchParams(location.hash.slice(1)).get("code");

async function enter(code) {
  try {
    const { caller } = await (code ? call("SignIn", { secret: code }) : call("GetCaller"));
    session.caller = caller;
    await startSite();
    if (!session.signal.aborted) fill(document.body, shell());
  } catch (failure) {
    if (!failure.code) throw failure;
    if (session.signal.aborted) return;
    if (failure.unanswered) {
      fill(document.body, unreachable());
      setTimeout(enter, RETRY_MS, session.caller ? null : code);
    } else {
      fill(
        document.body,
        signIn(code && failure.message, () => enter()),
      );
    }
  }
}

restoreTheme();
addEventListener("hashchange", () => linkCode() && location.reload());
// With no reload, after which a browser may keep the page silent.
session.signal.addEventListener("abort", () => fill(document.body, signedOut()));
const code = linkCode();
if (code) history.replaceState(null, "", location.pathname); // Keep it out of the history.
enter(code);
