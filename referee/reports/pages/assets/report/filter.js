// The form above the list of games.
// The filter and the page number are kept in the address, so that Back works.
//
// This script only changes the address.
// Then it calls `refresh`, which shows the games that the address asks for.
// That function is in common/live.js on a served page, and in site/game-list.js on a static site.

const FILTER_NAMES = ["bot", "fault"];
// A page beyond the last one gives the last one.
const HIGHEST_PAGE = 999_999_999;

const filterForm = document.querySelector("#games form");

// Makes the menus show the filter that is in the address.
function showFilterInMenus() {
  const query = new URLSearchParams(location.search);
  for (const select of filterForm.querySelectorAll("select")) {
    const value = query.get(select.name) ?? "";
    if (select.value !== value) select.value = value;
  }
}

// Puts `query` in the address, and shows its games.
function goToQuery(query) {
  const queryText = query.toString();
  const address = queryText ? `${location.pathname}?${queryText}` : location.pathname;
  history.pushState(null, "", address);
  refresh();
}

// Shows the first page of the filter that the menus now hold.
function onFilterChange() {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(filterForm)) {
    if (value) query.set(name, value);
  }
  goToQuery(query);
}

// Returns the page that a link named "first", "previous", "next" or "last" leads to.
function targetPage(linkName, page, pageCount) {
  const targets = { first: 1, previous: page - 1, next: page + 1, last: pageCount };
  return targets[linkName];
}

// Returns the page number in a query, or 1 if it has none.
function pageInQuery(query) {
  return parseInt(query.get("page")) || 1;
}

// Follows First, Previous, Next or Last without loading the whole page again.
function onPageLinkClick(event) {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const linkQuery = new URLSearchParams(link.search);
  const query = new URLSearchParams(location.search);
  const hasCurrentFilter = FILTER_NAMES.every((name) => linkQuery.get(name) === query.get(name));
  if (hasCurrentFilter) {
    goToQuery(linkQuery);
    return;
  }
  // The games of a new filter are still loading, so the link holds the old filter. The new one must be kept.
  const page = targetPage(link.dataset.pageLink, pageInQuery(query), HIGHEST_PAGE);
  query.set("page", Math.max(1, page));
  goToQuery(query);
}

// Adds the filter and the page to a link to a game, so that the viewer's "All games" can return to them.
// This is done when the link is used, because the rows are replaced all the time.
function addFilterToGameLink(event) {
  const link = event.target.closest?.("#games .open, #games .rulings a");
  if (!link) return;
  const query = new URLSearchParams(location.search);
  const url = new URL(link.href);
  for (const name of [...FILTER_NAMES, "page"]) {
    const value = query.get(name);
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  link.href = url;
}

filterForm.addEventListener("change", onFilterChange);
filterForm.addEventListener("click", onPageLinkClick);
for (const type of ["pointerdown", "click", "auxclick", "contextmenu"]) {
  addEventListener(type, addFilterToGameLink);
}
// After Back, a browser would put back what the form last held.
// That is the filter that led away from this address.
filterForm.autocomplete = "off";
addEventListener("popstate", () => refresh());
document.body.classList.add("scripted");
document.addEventListener("updated", showFilterInMenus);
