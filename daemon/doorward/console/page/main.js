// Signs in, and then hands over to the shell.

import { call, session } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { startSite } from "./lib/site.js";
import { restoreTheme } from "./lib/theme.js";
import { shell } from "./shell.js";
import { signIn } from "./views/sign-in.js";

const RETRY_MS = 2000;

const linkCode = () => new URLSearchParams(location.hash.slice(1)).get("code");

async function enter(code) {
  try {
    const { caller } = await (code ? call("SignIn", { secret: code }) : call("GetCaller"));
    session.caller = caller;
    await startSite();
    fill(document.body, shell());
  } catch (failure) {
    if (!failure.code) throw failure;
    const away = failure.code === "UNAVAILABLE";
    if (away) setTimeout(enter, RETRY_MS, session.caller ? null : code);
    fill(document.body, signIn((code || away) && failure.message));
  }
}

restoreTheme();
addEventListener("hashchange", () => linkCode() && location.reload());
const code = linkCode();
if (code) history.replaceState(null, "", location.pathname); // Keep it out of the history.
enter(code);
