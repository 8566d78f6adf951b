// How one output's elements spread over errors in ulps, for each distinct result.

const ulpBins = sheets.ulp_bins.records();
const fewestBinsShown = 8;

function binCounts(row) {
  return marks.at(row, "ulp_histogram")?.split(" ").map(Number) ?? [];
}

function histogram(row, bins) {
  const counts = binCounts(row);
  const tallest = Math.max(...counts);
  const others = marks.at(row, "variants_with_result") - 1;
  const mismatches = results.at(row, "nonfinite_mismatches");
  const filled = counts.map((count, bin) => [ulpBins[bin].range, count]).filter(([, count]) => count > 0);
  const bar = (bin) =>
    el(ulpBins[bin].is_correctly_rounded ? "span.rounded" : "span.beyond", {
      style: counts[bin] > 0 && `height: max(2px, ${(100 * counts[bin]) / tallest}%)`,
    });
  const [mean, most] = ["mean_ulp", "max_ulp"].map((key) => formatNumber(results.at(row, key)));
  const inFigures = () => definitions(filled.map(([errors, count]) => [errors, countOf(count, "element")]));
  const spoken = filled.map(([errors, count]) => `${errors}: ${count}`).join("; ");
  return el(
    "li",
    el(
      "p",
      el("code.name", results.at(row, "variant")),
      others > 0 && el("span.caption", `and ${formatNumber(others)} alike`),
      mismatches > 0 && pill(`${formatNumber(mismatches)} NaN or infinity wrong`, "bad"),
      el("span.figures", `mean ${mean}, most ${most}`),
    ),
    el("div.bars", { ...withTooltip(inFigures), tabindex: 0, role: "img", "aria-label": spoken }, range(bins).map(bar)),
    binLabels(bins),
  );
}

function binLabels(bins) {
  const oneUlp = 2;
  const stride = Math.ceil(bins / 9);
  const isLabelled = (bin) => (bin - oneUlp) % stride === 0;
  const labels = range(bins).map((bin) => el("span", isLabelled(bin) && ulpBins[bin].label));
  return el("div.bins", { "aria-hidden": "true" }, labels);
}

function histogramsCard(output) {
  const title = "Errors in ulps";
  const rows = output.rows.filter((row) => binCounts(row).length > 0);
  if (rows.length === 0) {
    const hasErrors = output.rows.some((row) => results.at(row, "max_ulp") !== null);
    const reason = hasErrors
      ? "The release that made this run kept no histograms. Run the config again to get them."
      : "No finite element of this output was compared with a reference.";
    return card(title, null, absence(reason));
  }
  const bins = rows.reduce((most, row) => Math.max(most, binCounts(row).length), fewestBinsShown);
  return card(
    title,
    "Elements by their distance from the true result, for each distinct result. A label is its bar's upper limit; " +
      "blue bars, up to ½ ulp, are correctly rounded.",
    paged(el("ul.histograms"), rows, 4, "result", (row) => histogram(row, bins)),
  );
}
