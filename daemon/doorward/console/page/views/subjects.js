// The watch list. The daemon searches and pages it, so its length does not matter here.

import { call } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { count, day, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { address, remember } from "../lib/router.js";
import { may } from "../lib/session.js";
import { onEvent } from "../lib/site.js";
import { button, field, heading, input, select } from "../parts/controls.js";
import { badge, empty } from "../parts/messages.js";
import { pagedList, table } from "../parts/paged-list.js";
import { enrolledFace } from "../parts/pictures.js";
import { renew, termBadge } from "../parts/subject-parts.js";

const TERMS = {
  expiring: ["SUBJECT_STATE_EXPIRING", "SUBJECT_STATE_OVERDUE"],
  expired: ["SUBJECT_STATE_EXPIRED"],
};

export async function subjects({ params, signal }) {
  const counts = await call("CountSubjects");
  const enrolLink = () =>
    may("CreateSubject") &&
    el("a.button.primary", { href: address("enrol") }, icon("plus"), "Enrol");
  if (!counts.total) {
    const text = "doorward names only the people whom you enrol. Everyone else stays a stranger.";
    return [
      heading("Watch list"),
      el(".card", empty("list", "Nobody is listed", text, enrolLink())),
    ];
  }

  const rows = el("tbody");
  const total = el("span.quiet", { role: "status" });
  const ticks = may("RenewSubjects") && selection(rows, refresh);
  const terms = select("term", termOptions(counts), params.term);
  const categories = counts.categories
    .filter(({ category }) => category)
    .map(({ category }) => [category, category]);
  const filters = el(
    "form.fields.filters",
    { oninput: search, onsubmit: (event) => event.preventDefault() },
    field(
      "Search",
      input("query", { type: "search", value: params.query, placeholder: "Part of a name" }),
    ),
    field("Category", select("category", [["", "Any"], ...categories], params.category)),
    field("Term", terms),
  );
  const list = pagedList({
    method: "ListSubjects",
    field: "subjects",
    rows,
    row: (subject) => row(subject, ticks),
    nothing: () => empty("list", "Nobody fits", "Try fewer letters, or another filter."),
    onPage(_, { totalSize }) {
      fill(total, count(totalSize, "subject"));
      if (ticks) ticks.update();
    },
  });

  function search() {
    const { query, category, term } = Object.fromEntries(new FormData(filters));
    if (!signal.aborted) remember({ query, category, term });
    return list.load({
      query,
      category,
      states: TERMS[term],
      order: term ? "SUBJECT_ORDER_EXPIRY" : undefined,
    });
  }

  async function refresh() {
    await list.refresh();
    termOptions(await call("CountSubjects")).forEach(
      ([, label], place) => (terms.options[place].text = label),
    );
  }

  await search();
  onEvent(({ erasure }) => erasure && refresh(), signal);
  const wide = (title) => el("th.wide-only", title);
  const columns = [
    ticks && el("th.tick", ticks.all),
    el("th.name", "Name"),
    wide("Category"),
    wide("Listed by"),
    el("th.date", "Expires"),
  ];
  return [
    heading("Watch list", total, ticks && ticks.button, enrolLink()),
    filters,
    el(".card.flush.subjects", table(columns, rows), list.foot),
  ];
}

function termOptions({ expiring, overdue, expired }) {
  return [
    ["", "Any"],
    ["expiring", `Expiring soon (${number(expiring + overdue)})`],
    ["expired", `Expired (${number(expired)})`],
  ];
}

function row(subject, ticks) {
  const { id, name, category, author, expireTime } = subject;
  return el(
    "tr",
    ticks &&
      el("td.tick", el("input", { type: "checkbox", value: id, "aria-label": `Select ${name}` })),
    el(
      "td",
      el("a.person", { href: address("subject", { id }) }, enrolledFace(id), el("span.clip", name)),
    ),
    el("td.wide-only", category && badge("plain", category)),
    el("td.wide-only.quiet", author),
    el("td", termBadge(subject) ?? day(expireTime)),
  );
}

/** The ticks in `rows`, a tick for all of them, and the button that renews those ticked. */
function selection(rows, onRenewed) {
  const boxes = (state = "") => [...rows.querySelectorAll(`input${state}`)];
  const all = el("input", {
    type: "checkbox",
    "aria-label": "Select all shown",
    onchange: () => tickAll(all.checked),
  });
  const renewButton = button("", "", () =>
    renew(
      boxes(":checked").map((box) => box.value),
      () => {
        tickAll(false);
        onRenewed();
      },
    ),
  );

  function update() {
    const ticked = boxes(":checked").length;
    all.checked = ticked > 0 && ticked === boxes().length;
    all.indeterminate = ticked > 0 && !all.checked;
    fill(renewButton, `Renew ${number(ticked)}`).hidden = !ticked;
  }

  function tickAll(checked) {
    for (const box of boxes()) box.checked = checked;
    update();
  }

  rows.onchange = update;
  return { all, button: renewButton, update };
}
