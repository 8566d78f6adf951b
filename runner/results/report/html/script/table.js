// The sheets as a table that sorts and filters, with the legend of its columns.

const tableNames = ["results", "summary", "attribution", "distinct_results", "diagnoses"];
/** What `results` shows until all columns are asked for. */
const mainColumns = [
  ...["case", "output", "variant", "status", "rel_l2_err", "max_ulp", "diff_count"],
  ...["time_us", "speedup", "speedup_low", "speedup_high", "message"],
];

class SheetTable {
  #name = tableNames[0];
  #sort = null;
  #showsAll = false;
  #rows;
  #pager = new Pager(25, "row", () => this.#drawRows());
  #search = searchBox("Filter the rows", "Filter: gemm status=ok max_ulp>2", () => this.#select());
  #tabs = tableNames.map((name) => button(inWords(name), () => this.show(name, ""), { name }));
  #allColumns = checkbox("All columns", false, (isOn) => {
    this.#showsAll = isOn;
    this.#drawHeader();
    this.#drawRows();
  });
  #count = el("span.caption", { id: "matches", "aria-live": "polite" });
  #head = el("tr");
  #body = el("tbody");
  #legend = el("div", { id: "legend" });

  nodes = [
    el("div.toolbar", el("span.tabs", { role: "group", "aria-label": "Table" }, this.#tabs)),
    el(
      "div.card",
      el("div.toolbar", this.#search, this.#allColumns, this.#count, this.#pager.node),
      scroller("Rows", el("table.lined.sheet", el("thead", this.#head), this.#body)),
    ),
    this.#legend,
  ];

  get #sheet() {
    return sheets[this.#name];
  }

  get #columns() {
    if (this.#showsAll || this.#name !== "results") return this.#sheet.columns;
    return mainColumns.map((key) => results.column(key)).filter((column) => !column.isEmpty);
  }

  show(name, query) {
    this.#name = name;
    this.#sort = null;
    this.#search.value = query;
    this.#allColumns.hidden = name !== "results";
    for (const tab of this.#tabs) tab.setAttribute("aria-pressed", tab.name === name);
    const meanings = this.#sheet.columns.map(({ key, meaning }) => [el("code", key), withCode(meaning)]);
    const caption = "An empty cell means not measured, never zero.";
    fill(this.#legend, card(`The columns of ${name}.csv`, caption, definitions(meanings)));
    this.#drawHeader();
    this.#select();
  }

  /** Ascending, then descending, then in the run's order again. */
  #sortBy(column) {
    const isSame = this.#sort?.column === column;
    this.#sort = isSame && this.#sort.isDescending ? null : { column, isDescending: isSame };
    this.#markSort();
    this.#select();
  }

  #select() {
    this.#rows = rowsMatching(this.#sheet, this.#search.value);
    if (this.#sort) this.#rows = rowsSorted(this.#rows, this.#sort.column, this.#sort.isDescending);
    this.#count.textContent = `${formatNumber(this.#rows.length)} of ${countOf(this.#sheet.rows, "row")} match`;
    this.#count.hidden = this.#rows.length === this.#sheet.rows && this.#rows.length > 0;
    this.#pager.rewind();
    this.#drawRows();
  }

  #drawHeader() {
    const heading = (column) =>
      el(
        column.values.some((value) => typeof value === "number") ? "th.number" : "th",
        { scope: "col" },
        button(column.key, () => this.#sortBy(column), withTooltip(() => withCode(column.meaning))),
      );
    fill(this.#head, this.#columns.map(heading));
    this.#markSort();
  }

  #markSort() {
    const direction = this.#sort?.isDescending ? "descending" : "ascending";
    this.#columns.forEach((column, place) =>
      this.#head.cells[place].setAttribute("aria-sort", column === this.#sort?.column ? direction : "none"),
    );
  }

  #drawRows() {
    const [sheet, columns] = [this.#sheet, this.#columns];
    const line = (row) =>
      el(
        "tr",
        // Selecting a cell's text is no request for details.
        { onclick: () => getSelection().isCollapsed && showDetails(sheet, row) },
        columns.map((column, place) => tableCell(sheet, row, column, place === 0)),
      );
    fill(this.#body, this.#pager.page(this.#rows).map(line));
  }
}

/** The first cell is a button, which lets the keyboard click on the row. */
function tableCell(sheet, row, column, isFirst) {
  const value = column.at(row);
  if (value === null) return el("td");
  if (isFirst) return el("td", el("button.link.text", { type: "button" }, String(value)));
  if (column.key === "status") return el("td", statusPill(value));
  if (column.key === "variant") return el("td", el("span.text", wholeWords(value)));
  if (typeof value !== "number") return el("td", el("span.text", String(value)));
  const caveat = sheet === results && caveatOn(row, column.key);
  const text = column.key.startsWith("speedup") ? formatNearOne(value) : formatNumber(value, 4);
  return el("td.number", { title: caveat || value }, caveat && el("span.caveat", "⚠ "), text);
}

/** Why a figure of `results` would mislead if it stood alone. */
function caveatOn(row, key) {
  if (marks.at(row, `shown.${key}`) !== null) return "Over finite pairs only: NaN or infinity disagree elsewhere";
  const isSuspect = /^(time_us|speedup|gflops|gbytes)/.test(key) && marks.at(row, "suspect");
  return isSuspect && `Suspect timing: ${marks.at(row, "suspect")}`;
}

let sheetTable;

function filterResults(query) {
  sheetTable.show("results", query);
}

function tableSection() {
  sheetTable = new SheetTable();
  filterResults("");
  return section("table", "All rows", el("div.stack", sheetTable.nodes));
}
