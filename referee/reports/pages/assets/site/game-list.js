// The list of games on a static site. It follows report/filter.js, and uses that script's functions.
//
// There is no server to ask.
// Instead pages/site.py has written scripts under list/, which hold every row of the list, the games that
// match each filter, and the version of the site.

const eventFolder = filterForm.dataset.root;
const pageVersion = filterForm.dataset.version;
// A promise of each script's data, by the script's name.
const loadedData = new Map();

// Receives the data of a script under list/. Each of those scripts calls this once.
function deliver(data) {
  document.currentScript.deliveredData = data;
}

// Returns a promise of the data in list/NAME.js. Each script is loaded only once, unless loading fails.
function loadData(name) {
  if (!loadedData.has(name)) loadedData.set(name, runDataScript(name));
  return loadedData.get(name);
}

// Adds list/NAME.js to the page, and returns a promise of its data.
function runDataScript(name) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    // The time in the address keeps a cache from giving the script of an older version of the site.
    script.src = `${eventFolder}list/${name}.js?at=${Date.now()}`;
    script.onload = () => resolve(script.deliveredData);
    script.onerror = () => {
      loadedData.delete(name);
      reject(new Error(`list/${name}.js could not be loaded.`));
    };
    document.head.append(script);
  });
}

// Returns the row of one game. `match` is the game's number, or that number and the move at which to open it.
async function loadRow(match, gamesPerPage, chosenBot) {
  const [game, move] = Array.isArray(match) ? match : [match, null];
  const rows = document.createElement("template");
  rows.innerHTML = await loadData(Math.floor(game / gamesPerPage));
  const row = rows.content.querySelector(`[data-game="${game}"]`);
  for (const link of row.querySelectorAll("a[href]")) {
    let address = eventFolder + link.getAttribute("href");
    if (move && link.matches(".open")) address += `#move=${move}`;
    link.setAttribute("href", address);
  }
  for (const name of row.querySelectorAll(".bot")) {
    name.parentNode.classList.toggle("chosen", name.textContent === chosenBot);
  }
  return row;
}

// Returns a row that holds only a message, for an empty list.
function messageRow(message) {
  const row = document.createElement("li");
  row.className = "muted";
  row.textContent = message;
  return row;
}

// Shows the count of games and pages, and sets the links First, Previous, Next and Last.
function showPageLinks(query, matchCount, page, pageCount) {
  const withCommas = (number) => number.toLocaleString("en");
  const gamesText = matchCount === 1 ? "1 game" : `${withCommas(matchCount)} games`;
  const pagesText = `page ${withCommas(page)} of ${withCommas(pageCount)}`;
  document.getElementById("matches").textContent = `${gamesText}, ${pagesText}`;
  for (const link of filterForm.querySelectorAll("[data-page-link]")) {
    const target = targetPage(link.dataset.pageLink, page, pageCount);
    if (target !== page && target >= 1 && target <= pageCount) {
      const linkQuery = new URLSearchParams(query);
      linkQuery.set("page", target);
      link.href = `?${linkQuery}#games`;
    } else {
      link.removeAttribute("href");
    }
  }
}

// Shows the games that the address asks for.
async function showGames() {
  const search = location.search;
  const query = new URLSearchParams(search);
  const bot = query.get("bot") ?? "";
  const fault = query.get("fault") ?? "";
  const { perPage, games } = await loadData("filters");
  const isKnownBot = Object.hasOwn(games, bot);
  const matches = isKnownBot && Object.hasOwn(games[bot], fault) ? games[bot][fault] : [];
  const pageCount = Math.max(1, Math.ceil(matches.length / perPage));
  const page = Math.max(1, Math.min(pageCount, pageInQuery(query)));
  const matchesOnPage = matches.slice((page - 1) * perPage, page * perPage);
  const rows = await Promise.all(matchesOnPage.map((match) => loadRow(match, perPage, bot)));
  if (search !== location.search) return; // The reader has asked for other games meanwhile.
  if (rows.length === 0) {
    rows.push(messageRow(isKnownBot ? "No game matches this filter." : `No bot "${bot}" has played.`));
  }
  document.querySelector("#games ol").replaceChildren(...rows);
  showPageLinks(query, matches.length, page, pageCount);
}

// Makes the menus and the list agree with the address.
async function refresh() {
  showFilterInMenus();
  try {
    await showGames();
    showBanner("");
  } catch {
    showBanner("A part of the list of games could not be loaded. Reload the page to try again.");
  }
}

// Reloads this page if it came from a cache and the site has been published again since.
async function reloadIfOutdated() {
  loadedData.delete("version");
  const siteVersion = await loadData("version").catch(() => pageVersion);
  if (siteVersion === pageVersion) return;
  const wasReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (!wasReloaded) {
    location.reload();
    return;
  }
  // Reloading did not help, and must not go on for ever.
  // At least the list of games can be brought up to date.
  loadedData.clear();
  refresh();
}

addEventListener("pageshow", reloadIfOutdated);
if (location.search) refresh();
