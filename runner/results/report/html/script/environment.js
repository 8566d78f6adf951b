// Where, when and on what the run was made.

function environmentSection() {
  const run = sheets.run.record(0);
  const facts = [
    ["started", run.started],
    ["config", run.config_path],
    ...(run.settings ? [["--set", run.settings]] : []),
    ...sheets.environment.records().map(({ name, value }) => [name, value]),
  ];
  const input = (row) => el("li", el("code.name", sheets.inputs.at(row, "case")), " ", sheets.inputs.at(row, "inputs"));
  const inputs = paged(el("ul.limits"), range(sheets.inputs.rows), 10, "case", input);
  return section(
    "environment",
    "Environment",
    el(
      "div.stack",
      el(
        "div.columns",
        card("Machine and software", null, definitions(facts)),
        sheets.inputs.rows > 0 && card("Inputs", "Every finding holds for these inputs only.", inputs),
      ),
      el("details.card", el("summary", "The config"), scroller("The config", el("pre", run.config_text))),
    ),
  );
}
