// The top of the page: what changed, why, and the fastest variant within tolerance.

function answerSection() {
  const run = sheets.run.record(0);
  const notices = sheets.notices.records();
  return el(
    "section",
    { id: "answer" },
    el("p.run", el("strong", run.name), el("span", run.setting)),
    el("h1", run.headline),
    statusCounts(),
    notices.length > 0 && el("div.notice", notices.map(({ title, text }) => el("p", el("strong", title), " ", text))),
    failuresCard(),
    el("div.columns.wide-first", findingsCard(), el("div.stack", choicesCard(), limitsCard())),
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

function failuresCard() {
  const failure = (index) => {
    const { row, rows } = sheets.failures.record(index);
    const { status, variant, message, ...result } = results.record(row);
    const others = rows > 1 && el("span.caption", ` and ${countOf(rows - 1, "more row")}`);
    return el("li", el("h4", statusPill(status), ` ${result.case}, ${variant}`, others), el("p", el("code", message)));
  };
  const failures = range(sheets.failures.rows);
  return failures.length > 0 && card("What failed", null, paged(el("ul.findings"), failures, 3, "failure", failure));
}

function speedPill({ speed, speedup }) {
  const tone = { faster: "good", slower: "bad" }[speed];
  const text = tone ? `${formatNearOne(speedup)}× speed` : { tie: "speeds tie", suspect: "suspect timing" }[speed];
  return text && pill(text, tone ?? "plain");
}

/** The figures at a glance; it opens to the words that `explain` has for it. */
function findingItem(index) {
  const finding = sheets.findings.record(index);
  const { cause, meaning, only_with: onlyWith, error_before: before, error_after: after, diff_max_ulp: ulps } = finding;
  const output = outputs[marks.at(finding.row, "output_index")];
  const change =
    before !== null && after !== null && (formatNumber(before) !== formatNumber(after) || ulps === null)
      ? [el("span.caption", "error "), `${formatNumber(before)} → `, el("strong", formatNumber(after))]
      : ulps !== null && [el("span.caption", "moves by up to "), el("strong", `${formatNumber(ulps)} ulp`)];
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
  const none = absence(sheets.run.at(0, "without_findings"));
  return card("What changed, and why", null, findings.length > 0 ? list : none);
}

/** The baseline always ties with itself, which is no news. */
function choicePills(choice) {
  const tie = choice.tied > 0 && pill(`tied with ${formatNumber(choice.tied)}`, "plain");
  return [choice.speed === "tie" ? tie : speedPill(choice), choice.has_bug && pill("fix the bugs first", "bad")];
}

/** A kernel's own choice repeats no reason that the leading one gives. */
function choicesCard() {
  const title = "Fastest variant within tolerance";
  const others = sheets.choices.records();
  const leading = others.pop();
  const command = sheets.run.at(0, "compile_with");
  if (!leading) return card(title, null, absence("No variant has run."));
  const own = (choice) =>
    el(
      "li",
      el(
        "p.choice",
        el("span.kernel", choice.kernel, !choice.has_tolerance && el("span.caption", " no tolerance")),
        el("code.name", wholeWords(choice.variant ?? "none")),
        choicePills(choice),
      ),
      choice.reason !== leading.reason && el("p.caption", choice.reason),
    );
  return card(
    title,
    `For ${leading.kernel ?? "all kernels together"}`,
    el(
      "div",
      { id: "choice" },
      el("p.choice", el("code.name", wholeWords(leading.variant ?? "none")), choicePills(leading)),
      el("p.reason", leading.reason),
      !leading.has_tolerance && el("p.caption", "Where there is no tolerance, any error passes."),
      command && copyable(command),
    ),
    paged(el("ul", { id: "choices" }), others, 5, "kernel", own),
  );
}

function limitsCard() {
  const limits = sheets.limits.records();
  const list = paged(el("ul.limits"), limits, 3, "remark", ({ text }) => el("li", text));
  return limits.length > 0 && card("Not shown by this sweep", null, list);
}
