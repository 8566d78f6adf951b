// The top of the page: each kernel's answer, and then the findings.

function answerSection() {
  const run = sheets.run.record(0);
  const notices = sheets.notices.records();
  const hasOnlySearches = results.rows === 0 && sheets.search.rows > 0;
  return el(
    "section",
    { id: "answer" },
    el("p.run", el("strong", run.name), el("span", run.setting)),
    el("h1", run.headline),
    !hasOnlySearches && statusCounts(),
    notices.length > 0 && el("div.notice", notices.map(({ title, text }) => el("p", el("strong", title), " ", text))),
    statementsCard(),
    !hasOnlySearches && el("div.columns.wide-first", findingsCard(), limitsCard()),
  );
}

/** Each count leads to its rows in the table. */
function statusCounts() {
  const counts = sheets.statuses.records().map(({ status, rows }) =>
    el(
      `a.count.${status === "ok" ? "good" : "bad"}`,
      { href: "#table", onclick: () => filterResults(`status=${status}`) },
      el("strong", formatNumber(rows)),
      ` ${inWords(status)}`,
    ),
  );
  return el("p.counts", el("span", countOf(results.rows, "row")), counts);
}

function statementsCard() {
  const tones = { bug: "bad", doubt: "bad", fails: "bad", "hurt elsewhere": "bad", "same as yours": "good", "within tolerance": "good", "same bits": "good" };
  const kernels = new Map();
  for (const statement of sheets.statements.records()) {
    if (!kernels.has(statement.kernel)) kernels.set(statement.kernel, []);
    kernels.get(statement.kernel).push(statement);
  }
  const line = ({ topic, text }) => [el("dt", pill(topic, tones[topic] ?? "plain")), el("dd", text)];
  const block = ([kernel, statements]) => el("li", el("h4", kernel ?? "All kernels together"), el("dl", statements.map(line)));
  const list = paged(el("ul", { id: "statements" }), [...kernels], 6, "kernel", block);
  const command = sheets.run.at(0, "compile_with");
  const purpose = command && el("p.purpose", `To build the variant ${sheets.run.at(0, "variant_to_set")}:`);
  const search = sheets.search_state.at(0, "command");
  const toSearch = search && [el("p.purpose", "To look for worse inputs:"), copyable(search)];
  return kernels.size > 0 && card("May I ship it?", null, list, purpose, command && copyable(command), toSearch);
}

function speedPill({ speed, speedup }) {
  const tone = { faster: "good", slower: "bad" }[speed];
  const text = tone ? `${formatNearOne(speedup)}× speed` : { tie: "speeds tie", suspect: "suspect timing" }[speed];
  return text && pill(text, tone ?? "plain");
}

/** The figures at a glance; it opens to the words that `explain` has for it. */
function findingItem(index) {
  const finding = sheets.findings.record(index);
  const { cause, meaning, only_with: onlyWith, error_before: before, error_after: after, distance } = finding;
  const output = outputs[marks.at(finding.row, "output_index")];
  const change =
    before !== null && after !== null && formatNumber(before) !== formatNumber(after)
      ? [el("span.caption", "error "), `${formatNumber(before)} → `, el("strong", formatNumber(after))]
      : distance > 0 && distance < Infinity && [el("span.caption", "moves it by "), el("strong", formatNumber(distance))];
  const summary = el(
    `summary.${finding.is_serious ? "bad" : "plain"}`,
    el("span.what", el("code.name", cause), el("span.caption", " in "), output.name),
    el("span.why.caption", [meaning, onlyWith && `only with ${onlyWith}`].filter(Boolean).join("; ")),
    el("span.change", change),
    el("span.verdicts", missesTolerance(finding.row) && statusPill("out_of_tolerance"), speedPill(finding)),
  );
  const charts = el("a.onward", { href: "#output", onclick: () => showOutput(output.index) }, "See its charts");
  return el("li", el("details", { open: index === 0 }, summary, el("p", el("span", finding.detail), " ", charts)));
}

function findingsCard() {
  const findings = range(sheets.findings.rows);
  const list = paged(el("ol", { id: "findings" }), findings, 8, "finding", findingItem);
  return card("Findings, worst first", null, findings.length > 0 ? list : absence("Nothing failed or differed."));
}

function limitsCard() {
  const limits = sheets.limits.records();
  const list = paged(el("ul.limits"), limits, 3, "remark", ({ text }) => el("li", text));
  return limits.length > 0 && card("Not shown by this sweep", null, list);
}
