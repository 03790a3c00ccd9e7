// Where alerts go, with a test for each.

import { call } from "../lib/api.js";
import { el, fill, keyed } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { may } from "../lib/session.js";
import { site, watch } from "../lib/site.js";
import { button, heading } from "../parts/controls.js";
import { badge, callout, empty, toast } from "../parts/messages.js";

const KINDS = { webhook: "Webhook", mqtt: "MQTT" };
const WHEN = {
  alert: "At each alert",
  confirmed: "When a reviewer confirms a match",
  untaken: "When nobody takes an alert in time",
};

export function outputs({ signal }) {
  const list = el(".stack");
  const draw = keyed(list, (name) => output(name, signal));
  const none = el(
    ".card",
    empty("bell", "Alerts reach only this console", [
      "To ring a phone, add a webhook or an MQTT broker to the configuration, or start with ",
      el("code", "--webhook URL"),
      ".",
    ]),
  );

  function update({ outputs }) {
    draw(outputs.map(({ name }) => name));
    none.hidden = outputs.length > 0;
  }

  watch("status", update, signal);
  return [heading("Outputs"), none, list];
}

function output(name, signal) {
  const [words, trouble] = [el(".grow.stack.tight"), el(".stack")];

  async function test() {
    const { failure } = await call("TestOutput", { name });
    if (failure) toast("bad", `The test did not reach ${name}. ${failure}`);
    else toast("good", `${name} took the test. Check that it arrived.`);
  }

  function update() {
    const latest = site.status.outputs.find((output) => output.name === name);
    if (!latest) return;
    const { kind, when, failure, delivered, waiting } = latest;
    fill(
      words,
      el(".row", el("h2", name), badge("plain", KINDS[kind]), failure && badge("bad", "Failing")),
      el("small", `${WHEN[when]} · ${number(delivered)} sent, ${number(waiting)} waiting`),
    );
    fill(trouble, failure && callout("bad", failure));
  }

  watch("status", update, signal);
  const tester = may("TestOutput") && button("", "Send a test", test);
  return el("section.card.stack", { "aria-label": name }, el(".row", words, tester), trouble);
}
