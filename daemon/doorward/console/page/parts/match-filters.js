// Narrows the list of matches by verdict, subject, camera and day.

import { call } from "../lib/api.js";
import { allCameras } from "../lib/cluster.js";
import { el, fill } from "../lib/dom.js";
import { field, input, select, uniqueId } from "./controls.js";

const VERDICTS = [
  ["", "Waiting"],
  ["confirmed", "Confirmed"],
  ["rejected", "Not them"],
  ["unspecified", "Any"],
];

/** `subject` is the one that `initial.subject` names. `onChange` follows each change. */
export function matchFilters(initial, subject, onChange) {
  const names = [...new Map(allCameras().map(({ name }) => [name, name]))];
  const suggestions = el("datalist", { id: uniqueId() });
  const person = input("", {
    type: "search",
    value: subject?.name,
    placeholder: "Anyone",
    list: suggestions.id,
    oninput: suggest,
  });
  const date = (name) => input(name, { type: "date", value: initial[name], max: "9999-12-30" });
  const node = el(
    "form.fields.filters",
    { onchange, onsubmit: (event) => event.preventDefault() },
    field("Subject", person),
    field("Verdict", select("verdict", VERDICTS, initial.verdict)),
    field("Camera", select("camera", [["", "Any"], ...names], initial.camera)),
    field("From", date("from")),
    field("To", date("to")),
    suggestions,
  );

  async function suggest() {
    const query = person.value;
    person.setCustomValidity("");
    const { subjects } = await call("ListSubjects", { query, pageSize: 10 }).catch(() => ({
      subjects: [],
    }));
    if (query === person.value)
      fill(
        suggestions,
        subjects.map(({ name }) => el("option", { value: name })),
      );
  }

  async function onchange({ target }) {
    try {
      if (target === person)
        subject = person.value && (await call("GetSubject", { name: person.value })).subject;
      onChange();
    } catch (failure) {
      person.setCustomValidity(failure.message);
      person.reportValidity();
    }
  }

  const params = () => ({ ...Object.fromEntries(new FormData(node)), subject: subject?.id });

  function request() {
    const { verdict, subject: subjectId, camera, from, to } = params();
    return {
      verdict: `VERDICT_${(verdict || "unreviewed").toUpperCase()}`,
      subjectId,
      camera,
      startTime: from ? new Date(`${from}T00:00`) : undefined,
      endTime: to ? new Date(`${to}T24:00`) : undefined,
    };
  }

  return { node, params, request, untouched: () => !Object.values(params()).some(Boolean) };
}
