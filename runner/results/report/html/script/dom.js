// Building elements. Text only ever becomes a text node or an attribute's value, so users' text is never markup.

const svgTags = new Set(["svg", "g", "line", "path", "circle", "text"]);

/** `el("td.number.wide", { title: "…", onclick() {} }, children...)`. Null and false are left out. */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const node = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (isPresent(value)) node.setAttribute(name, value);
  }
  return fill(node, parts);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return node;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

function section(id, title, ...children) {
  return el("section", { id }, el("h2", title), children);
}

function card(title, caption, ...children) {
  return el("div.card", el("h3", title), caption && el("p.caption", caption), children);
}

/** Says why there is nothing to show. */
function absence(...text) {
  return el("p.absence", text);
}

/** For what may be wider than the screen. It takes the focus, so that arrow keys scroll it. */
function scroller(label, ...children) {
  return el("div.scroller", { tabindex: 0, role: "region", "aria-label": label }, children);
}

/** Fills `container` with `draw(width)` whenever its width changes. */
function fittedToWidth(container, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (container.clientWidth === 0 || container.clientWidth === width) return;
    width = container.clientWidth;
    requestAnimationFrame(() => fill(container, draw(width)));
  }).observe(container);
  return container;
}

/** For options and commands, where a line that breaks at a hyphen would mislead. */
function wholeWords(text) {
  return text.split(/( )/).map((piece) => (piece === " " ? piece : el("span.word", piece)));
}

/** A column's meaning has its code in backticks. */
function withCode(text) {
  return text.split("`").map((piece, place) => (place % 2 === 1 ? el("code", piece) : piece));
}

function definitions(pairs) {
  return el("dl", pairs.map(([term, ...values]) => el("div", el("dt", term), el("dd", values))));
}

/** A legend from pairs of a sample and its meaning. */
function legend(entries) {
  return el("ul.legend", entries.map(([sample, meaning]) => el("li", sample, meaning)));
}
