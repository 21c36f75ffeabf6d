// A contest's pages: times in the reader's zone, signing in from a link, and sending a file.

function localTimes(page) {
  const style = { weekday: "short", day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit" };
  for (const time of page.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    time.textContent = at.toLocaleString("en-GB", { ...style, second: at.getSeconds() ? "2-digit" : undefined, timeZoneName: "short" });
  }
}

// The token leaves the address at once, so that it is not kept in the browser's history.
function signInFromLink() {
  const form = document.getElementById("signin");
  if (!form || location.pathname !== "/signin" || !location.hash) return;
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.submit();
}

function say(text) {
  document.getElementById("sending")?.remove();
  document.body.append(Object.assign(document.createElement("p"), { id: "sending", role: "alert", textContent: text }));
}

// The contest answers in JSON. A proxy in front of it answers with an HTML page of its own.
async function answerOf(response) {
  if (response.headers.get("Content-Type")?.startsWith("application/json")) return response.json();
  if (response.status === 413) {
    return { error: "The file is too large for the web server in front of this contest. Make it smaller, or ask the organiser to raise that server's limit." };
  }
  return { error: `The contest did not answer (status ${response.status}). Wait a moment, then send the file again.` };
}

async function send(files) {
  const [file] = files;
  const { most } = document.getElementById("drop").dataset;
  if (files.length !== 1) return say("Send one file. Put several in a zip.");
  if (file.size > most * 2 ** 20) return say(`The file is larger than the limit of ${most} MiB.`);
  say(`Sending ${file.name}…`);
  try {
    const response = await fetch(`/api/uploads?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
    const answer = await answerOf(response);
    if (answer.error) say(answer.error);
    else location.assign(`/uploads/${answer.id}`);
  } catch {
    say("It was not received. A folder must be zipped first. Otherwise, try again.");
  }
}

if (document.getElementById("drop")) {
  addEventListener("change", ({ target }) => target.type === "file" && send([...target.files]).then(() => (target.value = "")));
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") send([...event.dataTransfer.files]);
    });
  }
}
localTimes(document);
document.addEventListener("fetched", ({ detail }) => localTimes(detail));
// A browser may bring a page back from its memory, even though the reader has signed out since.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.body.hidden = true;
  location.reload();
});
addEventListener("hashchange", signInFromLink);
signInFromLink();
