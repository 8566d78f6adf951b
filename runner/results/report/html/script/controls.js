// Small controls that several sections share.

function button(text, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, text);
}

function labelled(text, control) {
  return el("label", el("span", text), control);
}

function checkbox(text, checked, onChange) {
  const input = el("input", { type: "checkbox", onchange: () => onChange(input.checked) });
  input.checked = checked;
  return el("label", input, el("span", text));
}

function searchBox(label, placeholder, onInput) {
  const input = el("input", {
    type: "search",
    "aria-label": label,
    placeholder,
    spellcheck: "false",
    oninput: () => onInput(input.value),
  });
  return input;
}

function options(valuesAndTexts) {
  return valuesAndTexts.map(([value, text]) => el("option", { value }, text));
}

/** A state in words; `tone` is good, bad or plain, and only adds colour. */
function pill(text, tone) {
  return el(`span.pill.${tone}`, text);
}

function statusPill(status) {
  return pill(inWords(status), status === "ok" ? "good" : "bad");
}

/** A command that one click or key selects and copies. */
function copyable(text) {
  const code = el("code", wholeWords(text));
  const copy = button("Copy", () => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(text).then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "Selected"),
    );
  });
  return el("div.copyable", code, copy);
}

/** Steps through a long list a page at a time, so that the document stays small however long the run. */
class Pager {
  #size;
  #noun;
  #first = 0;
  #position = el("span", { "aria-live": "polite" });
  #back;
  #forward;

  constructor(size, noun, onTurn) {
    this.#size = size;
    this.#noun = noun;
    const turn = (pages) => (event) => {
      if (event.target.getAttribute("aria-disabled") === "true") return;
      this.#first += pages * size;
      onTurn();
    };
    this.#back = button("‹", turn(-1), { "aria-label": `Previous ${noun}s` });
    this.#forward = button("›", turn(1), { "aria-label": `Next ${noun}s` });
    this.node = el("span.pager", this.#position, this.#back, this.#forward);
  }

  rewind() {
    this.#first = 0;
  }

  /** The items on the current page. */
  page(items) {
    if (this.#first >= items.length) this.rewind();
    const end = Math.min(this.#first + this.#size, items.length);
    this.node.hidden = items.length <= this.#size;
    const span = `${formatNumber(this.#first + 1)} to ${formatNumber(end)}`;
    this.#position.textContent = `${span} of ${countOf(items.length, this.#noun)}`;
    // A button that is really disabled would drop the keyboard's focus.
    this.#back.setAttribute("aria-disabled", this.#first === 0);
    this.#forward.setAttribute("aria-disabled", end === items.length);
    return Array.from(items.slice(this.#first, end));
  }
}

/** `container` filled with a page of `items` at a time, followed by its pager. */
function paged(container, items, size, noun, render) {
  const draw = () => fill(container, pager.page(items).map(render));
  const pager = new Pager(size, noun, draw);
  return [draw(), pager.node];
}
