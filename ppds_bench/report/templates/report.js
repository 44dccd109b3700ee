// Sorting, downloads, pinned headings, the keyboard and enlarged pictures.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const nav = document.querySelector("nav");
const menu = document.getElementById("menu");
const dialog = document.querySelector("dialog");

// Sorting: the best first, then the reverse, then the first order. Empty cells stay last.
const firstOrder = new Map(all("table").map((table) => [table, [...table.tBodies[0].rows]]));
const groupsOf = new Map([...firstOrder].map(([table, rows]) => {
  const groups = [];
  for (const row of rows) {
    if (!groups.length || row.classList.contains("first")) groups.push([]);
    groups.at(-1).push(row);
  }
  return [table, groups];
}));
const words = new Intl.Collator("en", { numeric: true });

function nextOrder(heading) {
  const rising = heading.classList.contains("t") || "lower" in heading.dataset;
  const orders = rising ? ["ascending", "descending"] : ["descending", "ascending"];
  return orders[orders.indexOf(heading.getAttribute("aria-sort")) + 1] ?? null;
}

function sort(heading, next) {
  const table = heading.closest("table");
  const text = heading.classList.contains("t");
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    if (text) return ["", "–"].includes(cell.textContent) ? null : cell.textContent;
    return "v" in cell.dataset ? cell.dataset.v * ("lower" in row.dataset ? -1 : 1) : null;
  };
  const compare = (first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === null || b === null) return (a === null) - (b === null);
    return (next === "ascending" ? 1 : -1) * (text ? words.compare(a, b) : a - b);
  };
  let rows = firstOrder.get(table);
  if (next) {
    heading.setAttribute("aria-sort", next);
    const groups = [...groupsOf.get(table)];
    rows = {
      "lines": () => [...rows].sort(compare),
      "groups": () => groups.sort((a, b) => compare(a[0], b[0])).flat(),
      "within groups": () => groups.flatMap((group) => [...group].sort(compare)),
    }[table.dataset.sorting]();
  }
  table.classList.toggle("grouped", !next);
  table.tBodies[0].append(...rows);
}

// Downloads: the lines in view, joined as formats/latex.py joins them all.
function latex(layout, lines) {
  const floats = [[]];
  for (const line of lines) {
    const used = floats.at(-1).reduce((sum, [, height]) => sum + height, 0);
    if (floats.at(-1).length && used + line[1] > layout.room) floats.push([]);
    floats.at(-1).push(line);
  }
  return floats.flatMap((own, number) => [
    number ? layout.restart : layout.start,
    ...layout.heads.flatMap((head, panel) => own.every(([panels]) => panels[panel] === "%") ? [] : [
      head,
      ...own.map(([panels, , group], i) => (i && group !== own[i - 1][2] ? "\\addlinespace[2pt]" : "") + panels[panel]),
      layout.foot,
    ]),
    ...(number === floats.length - 1 ? [layout.notes] : []),
    layout.end,
  ]).join("\n") + "\n";
}

async function download(holder, suffix) {
  const packed = Uint8Array.from(atob(holder.dataset.downloads), (sign) => sign.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const { csv, tex } = await new Response(stream).json();
  const table = holder.querySelector("table");
  const inView = [...table.tBodies[0].rows].filter((row) => !row.hidden);
  const numbers = inView.map((row) => firstOrder.get(table).indexOf(row));
  const text = suffix === "csv"
    ? csv[0] + numbers.map((i) => csv[i + 1]).join("")
    : latex(tex, numbers.map((i) => tex.lines[i]));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  link.download = `${table.dataset.name}.${suffix}`;
  link.click();
}

// A box that scrolls sideways keeps its headings only within itself, so they are pushed down
// by as much of it as has gone under the bar.
function pinHeadings() {
  const bar = nav.getBoundingClientRect().bottom;
  document.documentElement.style.setProperty("--bar", `${nav.offsetHeight}px`);
  for (const box of all(".scroll").filter((one) => !one.closest("details:not([open])"))) {
    const { top, bottom } = box.getBoundingClientRect();
    if (bottom > 0 && top < innerHeight) box.style.setProperty("--under", `${Math.max(bar - top - 1, 0)}px`);
  }
}

// A row of headings, downloads or pictures is one stop for Tab, and arrow keys move within it.
const ROVING = "thead, [role=toolbar]";
const stops = (group) => all("a, button", group).filter((one) => !one.closest("figure[hidden], a[hidden]"));

function rove() {
  for (const group of all(ROVING)) stops(group).forEach((one, i) => { one.tabIndex = i ? -1 : 0; });
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !dialog.open) {
    menu.open = false;
    menu.firstElementChild.focus({ preventScroll: true });
  }
  const group = event.target.closest(ROVING);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!group || !step || event.altKey) return;
  const own = stops(group);
  const next = own.at((own.indexOf(event.target) + step) % own.length);
  for (const one of own) one.tabIndex = one === next ? 0 : -1;
  next.focus();
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#menu") || target.closest("a")) menu.open = false;
  if (target.closest("thead button")) sort(target.closest("th"), nextOrder(target.closest("th")));
  if (target.dataset.file) download(target.closest(".table"), target.dataset.file);
  if (target.closest("dialog")) dialog.close();
  if (target.closest(".zoom")) {
    dialog.lastElementChild.replaceChildren(target.closest(".zoom").firstElementChild.cloneNode(true));
    dialog.showModal();
  }
});
addEventListener("scroll", pinHeadings, { passive: true });
addEventListener("resize", pinHeadings);
