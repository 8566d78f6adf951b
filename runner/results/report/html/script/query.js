// Filtering and sorting a sheet's rows. Both look at a column's values and not its cells, which keeps them quick.

const comparisons = {
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "=": (a, b) => a === b,
};

/** NaN for what is no number. Params and the worst element's digits are numbers held as text. */
function asNumber(value) {
  if (typeof value !== "string") return typeof value === "number" ? value : NaN;
  return value.trim() === "" ? NaN : Number(value.replace(/^(-?)(inf|∞)$/, "$1Infinity"));
}

/** The columns that a term looks at, and its test of a value: `column>number`, `column=text`, or a word. */
function parseTerm(sheet, term) {
  const [, key, sign, wanted] = term.match(/^([^<>=!]+)(<=|>=|!=|<|>|=)(.*)$/) ?? [];
  const column = sheet.column(key);
  if (!column) {
    const word = term.toLowerCase();
    return { columns: sheet.columns, test: (value) => typeof value === "string" && value.toLowerCase().includes(word) };
  }
  const compare = comparisons[sign];
  const limit = asNumber(wanted);
  const isAboutText = Number.isNaN(limit) && (sign === "=" || sign === "!=");
  return {
    columns: [column],
    test: isAboutText
      ? (value) => compare(String(value ?? ""), wanted)
      : (value) => value !== null && compare(asNumber(value), limit),
  };
}

/** The rows for which every term holds. Spaces separate terms, except in double quotes. */
function rowsMatching(sheet, query) {
  const terms = query.replace(/\s*(<=|>=|!=|<|>|=)\s*/g, (spaced, sign, at) => (isQuoted(query, at) ? spaced : sign));
  let rows = Uint32Array.from(range(sheet.rows));
  for (const term of terms.match(/(?:[^\s"]|"[^"]*"?)+/g) ?? []) {
    const { columns, test } = parseTerm(sheet, term.replaceAll('"', ""));
    const tests = columns
      .map((column) => ({ column, passes: column.values.map(test) }))
      .filter(({ passes }) => passes.includes(true))
      .map(({ column, passes }) => ({ places: column.places, passes }));
    rows = rows.filter((row) => tests.some(({ places, passes }) => passes[places[row]]));
  }
  return rows;
}

function isQuoted(text, at) {
  return text.slice(0, at).split('"').length % 2 === 0;
}

/** A stable sort. Empty cells come last in both directions. */
function rowsSorted(rows, column, isDescending) {
  const { values, places } = column;
  const numbers = values.map(asNumber);
  const filled = range(values.length).filter((place) => values[place] !== null);
  const numeric = filled.filter((place) => !Number.isNaN(numbers[place]));
  const textual = filled.filter((place) => Number.isNaN(numbers[place]));
  const collator = new Intl.Collator("en", { numeric: true });
  const ascending = [
    ...numeric.sort((a, b) => numbers[a] - numbers[b] || 0),
    ...textual.sort((a, b) => collator.compare(values[a], values[b])),
  ];
  const ranks = new Uint32Array(values.length).fill(values.length);
  const ordered = isDescending ? ascending.reverse() : ascending;
  ordered.forEach((place, rank) => {
    const before = ordered[rank - 1];
    ranks[place] = values[place] === values[before] ? ranks[before] : rank;
  });
  return rows.slice().sort((a, b) => ranks[places[a]] - ranks[places[b]] || a - b);
}
