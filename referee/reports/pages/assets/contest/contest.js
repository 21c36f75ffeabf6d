// The script of a contest's pages. It shows times in the reader's time zone, signs in from a link,
// and uploads a file.

// Rewrite every <time> in this page in the reader's time zone.
function showLocalTimes(page) {
  for (const element of page.querySelectorAll("time[datetime]")) {
    const date = new Date(element.dateTime);
    element.textContent = date.toLocaleString("en-GB", {
      weekday: "short",
      day: "numeric",
      month: "short",
      year: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      second: date.getSeconds() ? "2-digit" : undefined,
      timeZoneName: "short",
    });
  }
}

// Sign in with the token that follows the # in the address.
// The token is removed from the address at once, so that it is not kept in the browser's history.
function signInFromLink() {
  const form = document.getElementById("signin");
  if (!form || location.pathname !== "/signin" || !location.hash) return;
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.submit();
}

// Show a message about the upload at the top of the window, in place of the last one.
function showUploadMessage(text) {
  document.getElementById("sending")?.remove();
  const banner = document.createElement("p");
  banner.id = "sending";
  banner.role = "alert";
  banner.textContent = text;
  document.body.append(banner);
}

// Return the upload's receipt, or an object with an `error`.
// The contest answers in JSON, but a proxy in front of it answers with an HTML page of its own.
async function readUploadResponse(response) {
  if (response.headers.get("Content-Type")?.startsWith("application/json")) return response.json();
  if (response.status === 413) {
    return {
      error:
        "The file is too large for the web server in front of this contest. " +
        "Make it smaller, or ask the organiser to raise that server's limit.",
    };
  }
  return {
    error: `The contest did not answer (status ${response.status}). Wait a moment, then send the file again.`,
  };
}

// Return the address that takes a file for practice, against the opponent that the reader has chosen.
function practiceAddress(fileName) {
  const query = new URLSearchParams({ name: fileName });
  const opponent = document.getElementById("against").value;
  if (opponent) query.set("against", opponent);
  return `/api/practice?${query}`;
}

// Upload the file that the reader chose, and then open its page.
// `target` is the element where they chose or dropped it. In the practice section, the bot is not entered.
async function uploadFiles(files, target) {
  const isPractice = Boolean(target.closest?.("#practise"));
  if (files.length !== 1) {
    showUploadMessage("Send one file. If your bot has several files, put them in a zip.");
    return;
  }
  const file = files[0];
  const maxMib = document.getElementById("drop").dataset.maxMib;
  if (file.size > maxMib * 2 ** 20) {
    showUploadMessage(`The file is larger than the limit of ${maxMib} MiB. Make the bot smaller.`);
    return;
  }
  showUploadMessage(`Sending ${file.name}…`);
  try {
    const uploadAddress = `/api/uploads?name=${encodeURIComponent(file.name)}`;
    const address = isPractice ? practiceAddress(file.name) : uploadAddress;
    const response = await fetch(address, { method: "POST", body: file });
    const receipt = await readUploadResponse(response);
    if (receipt.error) showUploadMessage(receipt.error);
    else location.assign(`/${isPractice ? "practice" : "uploads"}/${receipt.id}`);
  } catch {
    showUploadMessage("The file did not arrive. If it is a folder, put it in a zip first. Then try again.");
  }
}

// Upload a file when it is chosen in the file input, or dropped anywhere on the page.
function listenForFiles() {
  addEventListener("change", async (event) => {
    const input = event.target;
    if (input.type !== "file") return;
    await uploadFiles([...input.files], input);
    input.value = ""; // Now the same file can be chosen again.
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") uploadFiles([...event.dataTransfer.files], event.target);
    });
  }
}

// Reload a page that the browser has brought back from its memory. The reader may have signed out since.
function reloadIfRestored(event) {
  if (!event.persisted) return;
  document.body.hidden = true;
  location.reload();
}

if (document.getElementById("drop")) listenForFiles();
showLocalTimes(document);
// live.js sends this event with each new copy of the page.
document.addEventListener("fetched", (event) => showLocalTimes(event.detail));
addEventListener("pageshow", reloadIfRestored);
addEventListener("hashchange", signInFromLink);
signInFromLink();
