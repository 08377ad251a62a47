// Building elements. Strings always become text, never markup.

const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const fixed = (value, digits) => (value == null ? null : Number(value).toFixed(digits));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const heading = (title, note) => [el("h2", {}, title), note && el("p", {}, note)];
const definitions = (pairs) =>
  pairs.filter(([, value]) => value != null).flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);

function table(columns, rows, kind = "") {
  const row = ([first, ...rest]) =>
    el("tr", {}, el("th", { scope: "row" }, first), rest.map((cell) => (cell?.tagName === "TD" ? cell : el("td", {}, cell))));
  const head = el("thead", {}, el("tr", {}, columns.map((name) => el("th", { scope: "col" }, name))));
  return el("div", { class: "scroll", tabindex: 0 }, el("table", { class: kind }, head, el("tbody", {}, rows.map(row))));
}

function trouble(error) {
  Object.assign($("trouble"), { textContent: error.message, hidden: false });
}
