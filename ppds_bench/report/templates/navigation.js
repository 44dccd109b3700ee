// Filters, links and history. The address holds the filters, so that a link shares them. Each entry
// of the history holds what is unfolded and sorted, so that Back and reload find the page as it was
// left, and the browser can return to the same place in it.
const selects = all("select", nav);
const filtered = document.getElementById("filtered");
const folds = all("main details");
const headings = all("thead th");
const pageLinks = all("a").filter((link) => link.pathname !== location.pathname && link.pathname.endsWith(".html"));
const nameOf = (option) => option.textContent;

// An element's tokens say which datasets (d), budgets (b) and methods (m) it is about.
function excluded(tokens, chosen) {
  const own = tokens.split(" ");
  return chosen.some((choice) => !own.includes(choice) && own.some((token) => token[0] === choice[0]));
}

function filter() {
  const query = new URLSearchParams(location.search);
  for (const select of selects) {
    select.value = [...select.options].find((option) => nameOf(option) === query.get(select.name))?.value ?? "";
  }
  const options = selects.filter((select) => select.value).map((select) => select.selectedOptions[0]);
  const chosen = options.map((option) => option.value);
  for (const one of all("[data-f]")) one.hidden = excluded(one.dataset.f, chosen);
  for (const one of all("[data-fade]")) one.classList.toggle("faded", excluded(one.dataset.fade, chosen));
  document.body.classList.toggle("one-budget", chosen.some((choice) => choice[0] === "b"));
  for (const one of all(".part, section:not([data-f])")) {
    const inner = all("[data-f]", one);
    one.hidden = inner.length > 0 && inner.every((element) => element.hidden);
  }
  for (const link of all(".parts a")) link.hidden = document.getElementById(link.hash.slice(1)).hidden;
  for (const link of pageLinks) link.search = location.search;

  const results = all("section[data-f] .table, .contents li");
  const nothing = results.every((one) => one.closest("[hidden]"));
  const names = options.map(nameOf).join("; ");
  filtered.firstElementChild.textContent = names && (nothing ? `No result here matches ${names}.` : `Showing only ${names}.`);
  filtered.lastElementChild.hidden = !names;
  rove();
  pinHeadings();
}

// What was remembered of a report that has since been written again may not fit it.
const shape = `${folds.length} folds, ${headings.length} headings`;

function view() {
  return {
    shape,
    open: folds.map((fold) => fold.open),
    orders: headings.map((heading) => heading.getAttribute("aria-sort")),
  };
}

const remember = () => history.replaceState(view(), "");

function restore({ open, orders }) {
  folds.forEach((fold, i) => { fold.open = open[i]; });
  headings.forEach((heading, i) => {
    if (heading.getAttribute("aria-sort") !== orders[i]) sort(heading, orders[i]);
  });
}

// The page of a section holds one dataset, so choosing another leads to that one's page.
function pageFor(dataset) {
  const here = document.querySelector("section[data-f]");
  if (!document.body.dataset.home || !dataset || !excluded(here.dataset.f, [dataset])) return null;
  const entry = all("[data-f]", menu).find((one) => !excluded(one.dataset.f, [dataset]));
  return new URL(entry?.firstElementChild.pathname ?? document.body.dataset.home, location.href);
}

function choose() {
  const chosen = selects.filter((select) => select.value);
  const elsewhere = pageFor(selects[0].value);
  const address = elsewhere ?? new URL(location.href);
  address.search = new URLSearchParams(chosen.map((select) => [select.name, nameOf(select.selectedOptions[0])]));
  if (elsewhere) return location.assign(address);
  history.pushState(view(), "", address);
  filter();
}

// A link into index.html may name a part of a section that has a page of its own.
function forward(name) {
  const id = name.replace(/^figure\//, "");
  const longestFirst = all(".whole").sort((a, b) => b.hash.length - a.hash.length);
  const link = longestFirst.find((one) => id.startsWith(one.hash.slice(1)));
  if (pageLinks.includes(link)) location.replace(new URL(location.hash, link.href));
}

// A link may lead to a table that is folded away, or that a filter hides.
function reveal() {
  const name = location.hash.slice(1);
  const target = document.getElementById(name);
  if (!target) return forward(name);
  if (target.closest("[hidden]")) {
    history.replaceState(null, "", location.pathname + location.hash);
    filter();
  }
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
}

function show() {
  filter();
  if (history.state?.shape === shape) return restore(history.state);
  reveal();
  remember();
}

nav.addEventListener("change", choose);
filtered.lastElementChild.addEventListener("click", () => {
  for (const select of selects) select.value = "";
  choose();
  selects[0].focus();
});
document.addEventListener("toggle", remember, true);
document.addEventListener("click", ({ target }) => { if (target.closest("thead button")) remember(); });
addEventListener("popstate", show);
addEventListener("pageshow", ({ persisted }) => { if (persisted) filter(); });
show();
