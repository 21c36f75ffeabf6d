// The address holds the filter of the games. `refresh`, in the script that follows, shows what it asks for.

const form = document.querySelector("#games form");

function showFilter() {
  const fields = new URLSearchParams(location.search);
  for (const select of form.querySelectorAll("select")) {
    const value = fields.get(select.name) ?? "";
    if (select.value !== value) select.value = value;
  }
}

function choose(search) {
  history.pushState(null, "", location.pathname + search);
  refresh();
}

form.addEventListener("change", () => {
  const fields = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  choose(fields && `?${fields}`);
});
form.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  choose(link.search);
});
// A link to a game takes the filter and page with it, for the viewer's "All games". It is set as the link is used,
// because rows are replaced all the time.
function carryChoice(event) {
  const link = event.target.closest?.("#games .open, #games .rulings a");
  if (!link) return;
  const url = new URL(link.href);
  for (const name of ["bot", "fault", "page"]) {
    const value = new URLSearchParams(location.search).get(name);
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  link.href = url;
}

for (const type of ["pointerdown", "click", "auxclick", "contextmenu"]) addEventListener(type, carryChoice);
// A browser puts back what a form held, which after Back is the filter that led away from this address.
form.autocomplete = "off";
addEventListener("popstate", () => refresh());
document.body.classList.add("scripted");
document.addEventListener("updated", showFilter);
