// Numbers and names, for people.

const noValue = "–";
const withSeparators = new Intl.NumberFormat("en");

function formatNumber(value, digits = 3) {
  if (value === null) return noValue;
  if (typeof value !== "number") return String(value);
  if (!Number.isFinite(value)) return value < 0 ? "−∞" : "∞";
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 1e-3)) return value.toExponential(digits - 1).replace("e+", "e");
  if (Number.isInteger(value) || size >= 10 ** digits) return withSeparators.format(Math.round(value));
  return value.toPrecision(digits);
}

function formatRatio(value) {
  return Number.isFinite(value) ? `${formatNumber(value)}×` : formatNumber(value);
}

/** Ratios near 1 line up with three decimals. One that would pass for 1 gets a fourth. */
function formatNearOne(value) {
  const decimals = value !== 1 && Math.abs(value - 1) < 0.0005 ? 4 : 3;
  return value >= 0.1 && value < 100 ? value.toFixed(decimals) : formatNumber(value);
}

/** "1.254× (1.211 to 1.290)", from anything that has the three speed-up columns. */
function formatSpeedup({ speedup, speedup_low: low, speedup_high: high }) {
  if (speedup === null) return noValue;
  return `${formatNearOne(speedup)}×${low === high ? "" : ` (${formatNearOne(low)} to ${formatNearOne(high)})`}`;
}

function countOf(count, noun) {
  return `${withSeparators.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "out of tolerance" for out_of_tolerance. */
function inWords(name) {
  return name.replaceAll("_", " ");
}
