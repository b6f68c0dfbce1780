"use strict";
const figures = [...document.querySelectorAll(".figure")];
const detail = document.getElementById("detail");
let chosen = figures[0];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function choose(figure) {
  // Only one figure takes the Tab key, so that a long report is no trap.
  chosen.tabIndex = -1;
  chosen.classList.remove("chosen");
  chosen = figure;
  chosen.tabIndex = 0;
  chosen.classList.add("chosen");
  const { status, place, computed, expected, reason, from, block } = figure.dataset;
  const title = element("h2", place + " ");
  title.append(element("span", status, "mark " + status));
  const facts = document.createElement("dl");
  const rows = { Shows: figure.textContent, "Should be": expected, "Exact value": computed, "Carried from": from, Why: reason };
  for (const [name, text] of Object.entries(rows)) {
    if (text) facts.append(element("dt", name), element("dd", text));
  }
  const query = block ? document.getElementById(block).cloneNode(true).children : [];
  detail.replaceChildren(title, facts, ...query);
}

// The nearest figure on another line, which is the one in the same column if there is one.
function nearest(direction) {
  const own = chosen.getBoundingClientRect();
  let best;
  let least = Infinity;
  for (const figure of figures) {
    const box = figure.getBoundingClientRect();
    const down = (box.top - own.top) * direction;
    const distance = down + Math.abs(box.right - own.right);
    if (down > own.height / 2 && distance < least) [best, least] = [figure, distance];
  }
  return best;
}

for (const figure of figures) {
  figure.tabIndex = figure === chosen ? 0 : -1;
  for (const event of ["focus", "click"]) figure.addEventListener(event, () => choose(figure));
}
for (const link of document.querySelectorAll("[data-to]")) {
  link.addEventListener("click", () => document.getElementById(link.dataset.to).focus());
}
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !chosen) return;
  const isOnFigure = event.target === chosen;
  const at = figures.indexOf(chosen);
  const after = at + (isOnFigure ? 1 : 0);
  const arrows = { ArrowLeft: () => figures[at - 1], ArrowRight: () => figures[at + 1], ArrowUp: () => nearest(-1), ArrowDown: () => nearest(1) };
  const next = event.key.toLowerCase() === "n"
    ? [...figures.slice(after), ...figures].find((figure) => figure.matches(".wrong, .unchecked"))
    : isOnFigure && arrows[event.key]?.();
  if (!next) return;
  event.preventDefault();
  next.focus();
});
