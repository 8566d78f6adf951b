// Logarithmic axes.

/** The least and the greatest, or `otherwise` where there are no values. */
function extent(values, otherwise) {
  if (values.length === 0) return otherwise;
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** Exact, unlike `10 ** power`, and never zero or infinite. */
function powerOfTen(power) {
  return Math.min(Math.max(Number(`1e${power}`), Number.MIN_VALUE), Number.MAX_VALUE);
}

function formatTick(value) {
  if (value === 0 || value === Infinity) return formatNumber(value);
  const round = Number(value.toPrecision(3));
  return round < 0.1 || round >= 1e7 ? round.toExponential().replace("e+", "e") : withSeparators.format(round);
}

/** Up to about `most` round values between two powers of ten. */
function ticksBetween(low, high, most) {
  const [from, to] = [10 ** low, 10 ** high];
  const decades = range(Math.ceil(high) - Math.floor(low) + 1).map((step) => Math.floor(low) + step);
  let ticks;
  if (high - low < 0.7) {
    const unit = powerOfTen(Math.floor(Math.log10((to - from) / most)));
    const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => (to - from) / size <= most) ?? to;
    ticks = range(most + 1).map((count) => (Math.ceil(from / step) + count) * step);
  } else if (3 * (high - low) <= most) {
    ticks = decades.flatMap((power) => [1, 2, 5].map((factor) => factor * powerOfTen(power)));
  } else {
    ticks = decades.filter((power) => power % Math.ceil((high - low) / most) === 0).map(powerOfTen);
  }
  return ticks.filter((tick) => tick >= from && tick <= to && Number.isFinite(tick));
}

/** Places `values` between two pixels. It spans `leastRatio` at least, so that a trifle does not fill it. */
function logAxis(values, leastRatio, [start, end], mostTicks) {
  const [least, most] = extent(values, [1, 1]).map(Math.log10);
  const half = 0.58 * Math.max(most - least, Math.log10(leastRatio));
  const [low, high] = [(least + most) / 2 - half, (least + most) / 2 + half];
  return {
    place: (value) => start + ((end - start) * (Math.log10(value) - low)) / (high - low),
    ticks: values.length > 0 ? ticksBetween(low, high, mostTicks) : [],
  };
}
