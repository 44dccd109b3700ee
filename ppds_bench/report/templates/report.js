// A heading sorts its table: up, then down, then back to the first order. Empty cells stay last.
const firstOrder = new WeakMap();
const words = new Intl.Collator("en", { numeric: true });

function sortKey(cell, text) {
  if (!text) return "v" in cell.dataset ? Number(cell.dataset.v) : null;
  return ["", "–"].includes(cell.textContent) ? null : cell.textContent;
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest(".sortable th");
  if (!heading) return;
  const table = heading.closest("table");
  const body = table.tBodies[0];
  if (!firstOrder.has(table)) firstOrder.set(table, [...body.rows]);

  const now = heading.getAttribute("aria-sort");
  const next = now === null ? "ascending" : now === "ascending" ? "descending" : null;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  const text = heading.classList.contains("t");
  const rows = firstOrder.get(table).map((row) => [sortKey(row.cells[heading.cellIndex], text), row]);
  if (next) {
    heading.setAttribute("aria-sort", next);
    const sign = next === "ascending" ? 1 : -1;
    rows.sort(([a], [b]) => {
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (text ? words.compare(a, b) : a - b);
    });
  }
  table.classList.toggle("grouped", !next);
  body.append(...rows.map(([, row]) => row));
});
