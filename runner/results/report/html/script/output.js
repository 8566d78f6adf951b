// The section that looks at one output at a time.

/** A menu of every output of a huge run would take seconds to build. */
const outputsInMenu = 400;
const outputMenu = el("select", { onchange: () => showOutput(Number(outputMenu.value)) });
const outputCards = el("div.stack");

function showOutput(index) {
  const first = Math.max(0, index - outputsInMenu / 2);
  fill(outputMenu, options(outputs.slice(first, first + outputsInMenu).map((each) => [each.index, each.name])));
  outputMenu.value = index;
  const output = outputs[index];
  fill(outputCards, el("div.columns", tradeOffCard(output), histogramsCard(output)), effectsCard(output));
}

/** It opens at the output of the worst finding. */
function outputSection() {
  showOutput(marks.at(sheets.findings.at(0, "row") ?? 0, "output_index"));
  const step = (by) => () => showOutput((Number(outputMenu.value) + by + outputs.length) % outputs.length);
  const steps = [
    button("‹", step(-1), { "aria-label": "Previous output" }),
    button("›", step(1), { "aria-label": "Next output" }),
  ];
  return section(
    "output",
    "One output in detail",
    el("div.toolbar", labelled("Output", outputMenu), outputs.length > 1 && el("span.pager", steps)),
    outputCards,
  );
}
