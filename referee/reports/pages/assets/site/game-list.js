// A site's list of games. pages/site.py has rendered every row, and listed the games that pass each filter.

const { root, version } = form.dataset;
const loaded = new Map();

// Each script under list/ calls this.
function deliver(value) {
  document.currentScript.delivered = value;
}

// Loads a script once for this page. The time in its address keeps a cache from giving an older publication's.
function load(name) {
  const fetched = (resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: `${root}list/${name}.js?at=${Date.now()}` });
    script.onload = () => resolve(script.delivered);
    script.onerror = () => reject(loaded.delete(name));
    document.head.append(script);
  };
  if (!loaded.has(name)) loaded.set(name, new Promise(fetched));
  return loaded.get(name);
}

async function rowOf(match, perPage, bot) {
  const [game, move] = [match].flat();
  const rows = Object.assign(document.createElement("template"), { innerHTML: await load(Math.floor(game / perPage)) });
  const row = rows.content.querySelector(`[data-game="${game}"]`);
  for (const link of row.querySelectorAll("a[href]")) {
    link.setAttribute("href", root + link.getAttribute("href") + (move && link.matches(".open") ? `#move=${move}` : ""));
  }
  for (const name of row.querySelectorAll(".bot")) name.parentNode.classList.toggle("chosen", name.textContent === bot);
  return row;
}

function showPages(fields, matches, page, pages) {
  const figure = (number) => number.toLocaleString("en");
  const games = `${figure(matches)} game${matches === 1 ? "" : "s"}`;
  document.getElementById("matches").textContent = `${games}, page ${figure(page)} of ${figure(pages)}`;
  form.querySelectorAll("nav a").forEach((link, place) => {
    const to = [1, page - 1, page + 1, pages][place];
    fields.set("page", to);
    if (to !== page && to >= 1 && to <= pages) link.href = `?${fields}#games`;
    else link.removeAttribute("href");
  });
}

async function showGames() {
  const { search } = location;
  const fields = new URLSearchParams(search);
  const [bot, fault] = [fields.get("bot") ?? "", fields.get("fault") ?? ""];
  const { perPage, games } = await load("filters");
  const matches = (Object.hasOwn(games, bot) && Object.hasOwn(games[bot], fault) && games[bot][fault]) || [];
  const pages = Math.max(1, Math.ceil(matches.length / perPage));
  const page = Math.max(1, Math.min(pages, parseInt(fields.get("page")) || 1));
  const rows = await Promise.all(matches.slice((page - 1) * perPage, page * perPage).map((match) => rowOf(match, perPage, bot)));
  if (search !== location.search) return;
  const none = Object.assign(document.createElement("li"), { className: "muted", textContent: Object.hasOwn(games, bot) ? "No game passes this filter." : `No bot "${bot}" has played.` });
  document.querySelector("#games ol").replaceChildren(...(rows.length ? rows : [none]));
  showPages(fields, matches.length, page, pages);
}

function refresh() {
  showFilter();
  showGames().then(() => complain(""), () => complain("A part of the list of games could not be loaded."));
}

// This page itself may have come from the cache. A reload asks the web host for it again.
async function reloadIfOutdated() {
  loaded.delete("version");
  if ((await load("version").catch(() => version)) === version) return;
  const wasReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (!wasReloaded) return location.reload();
  // Reloading did not help, and must not go on for ever. The list of games at least can be current.
  loaded.clear();
  refresh();
}

addEventListener("pageshow", reloadIfOutdated);
if (location.search) refresh();
