// The data: sheets as page_json.cpp writes them. Every figure and verdict on the page is one of their cells.

const placeDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";

/** Holds its values with few repeats, and for each row its value's place among them. Null is an empty cell. */
class Column {
  #digits;
  #rows;
  #places;

  constructor({ key, meaning, values, places }, rows) {
    Object.assign(this, { key, meaning, values });
    this.#digits = places;
    this.#rows = rows;
  }

  get places() {
    return (this.#places ??= this.#decodePlaces());
  }

  get isEmpty() {
    return this.values.every((value) => value === null);
  }

  at(row) {
    return this.values[this.places[row]];
  }

  #decodePlaces() {
    const worth = new Uint8Array(128);
    [...placeDigits].forEach((digit, value) => (worth[digit.charCodeAt(0)] = value));
    const digits = this.#digits;
    const width = digits.length / this.#rows;
    const places = new Uint32Array(this.#rows);
    for (let row = 0, at = 0; row < places.length; row++) {
      for (let n = 0; n < width; n++) places[row] = places[row] * placeDigits.length + worth[digits.charCodeAt(at++)];
    }
    return places;
  }
}

class Sheet {
  #byKey;

  constructor({ rows, columns }) {
    this.rows = rows;
    this.columns = columns.map((column) => new Column(column, rows));
    this.#byKey = new Map(this.columns.map((column) => [column.key, column]));
  }

  column(key) {
    return this.#byKey.get(key);
  }

  at(row, key) {
    return this.column(key)?.at(row) ?? null;
  }

  record(row) {
    return Object.fromEntries(this.columns.map((column) => [column.key, column.at(row)]));
  }

  records() {
    return range(this.rows).map((row) => this.record(row));
  }
}

function range(length) {
  return Array.from({ length }, (_, index) => index);
}

/** A Map from each key to its items, both in their first order. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const sheets = Object.fromEntries(
  Object.entries(JSON.parse(document.getElementById("sheets").textContent)).map(([name, sheet]) => [
    name,
    new Sheet(sheet),
  ]),
);
const { results, result_marks: marks } = sheets;

/** Each case's each output, with its rows of `results`; the baseline leads. */
const outputs = [...groupBy(range(results.rows), (row) => marks.at(row, "output_index"))].map(([index, rows]) => ({
  index,
  rows,
  caseName: results.at(rows[0], "case"),
  name: `${results.at(rows[0], "case")}: ${results.at(rows[0], "output")}`,
}));

/** A metric as the error matrix shows it. */
function shownError(row, metric) {
  return marks.at(row, `shown.${metric}`) ?? results.at(row, metric);
}

function isLibrary(row) {
  return results.at(row, "kind") === "library";
}

function missesTolerance(row) {
  return results.at(row, "status") === "out_of_tolerance";
}
