// The editor's buttons: trying the bot, entering it, and opening an earlier upload.

const RUN_POLL_MS = 500;
// A long wait is asked about less often, so that a whole class does not keep the server busy.
const SLOW_RUN_POLL_MS = 2000;
const QUICK_POLLS = 30;
const tryButton = document.getElementById("try");
const enterButton = document.getElementById("enter");
// The run whose results are shown, and the text that it played. The text is null if it is not known.
let shownRun = null;

function showProblem(text) {
  document.getElementById("problem").textContent = text;
}

// Send the text as a bot. Return the server's answer, or null after showing why it was refused.
async function sendBot(address, button) {
  showProblem("");
  button.disabled = true;
  const answer = await askServer(address, { method: "POST", body: codeArea.value });
  button.disabled = false;
  if (!answer.error) return answer;
  showProblem(answer.error);
  return null;
}

async function tryBot() {
  if (tryButton.disabled) return;
  const text = codeArea.value;
  const run = await sendBot(practiceAddress("bot.py"), tryButton);
  if (!run) return;
  document.getElementById("watching").hidden = true;
  markedLine = 0;
  showLineNumbers();
  document.getElementById("results").scrollIntoView({ block: "nearest" });
  followRun(run.id, text);
}

async function enterBot() {
  const upload = await sendBot("/api/uploads?name=bot.py", enterButton);
  if (!upload) return;
  if (hasUnsavedText()) await saveDraft();
  location.assign(`/uploads/${upload.id}`);
}

// Keep showing a run's results, until it has finished or another run is shown.
async function followRun(id, text) {
  const run = { id, text, html: "", isErrorMarked: false };
  shownRun = run;
  warnIfOtherText();
  for (let polls = 0; shownRun === run; polls += 1) {
    const response = await fetch(`/practice/${id}`).catch(() => null);
    const html = await response?.text().catch(() => "");
    if (shownRun !== run) return;
    const results = new DOMParser().parseFromString(html ?? "", "text/html").getElementById("run");
    if (response?.status === 401 || response?.status === 404) {
      showBanner("The results cannot be shown. Load this page again.");
      return;
    }
    showBanner(results ? "" : "The server does not answer. The results will appear when it does.");
    if (results) showRun(run, results);
    if (results?.dataset.finished === "yes") return;
    await new Promise((resolve) => setTimeout(resolve, polls < QUICK_POLLS ? RUN_POLL_MS : SLOW_RUN_POLL_MS));
  }
}

// Say so if the results that are shown may not be those of the text in the editor.
function warnIfOtherText() {
  document.getElementById("other-text").hidden = !shownRun || shownRun.text === codeArea.value;
}

// Show a run's results, mark its error in the text, and open its first game.
function showRun(run, results) {
  if (results.innerHTML === run.html) return;
  run.html = results.innerHTML;
  document.getElementById("run").replaceWith(results);
  const error = results.querySelector(".python-error");
  // After an edit, the error's line number may belong to another line.
  if (error && !run.isErrorMarked && run.text === codeArea.value) {
    run.isErrorMarked = true;
    markLine(Number(error.dataset.line));
  }
  const firstGame = results.querySelector("a.watch");
  if (firstGame && document.getElementById("watching").hidden) watchGame(firstGame);
}

// Show the game that this link leads to, in the viewer below the editor.
function watchGame(link) {
  const section = document.getElementById("watching");
  section.querySelector("h2").textContent = link.previousElementSibling.textContent;
  section.querySelector("a").href = link.href;
  // A new frame is used, because changing a frame's address would add a step to the Back button.
  const frame = section.querySelector("iframe");
  const newFrame = frame.cloneNode();
  newFrame.src = `${link.pathname}?framed`;
  section.hidden = false;
  frame.replaceWith(newFrame);
}

// Put other text in the editor. Ask first, if that would replace the entrant's own work.
async function openText(text, description, exampleText) {
  const newText = text.replace(/\r\n?/g, "\n");
  if (codeArea.value === newText) return;
  const question = `Do you want to replace your draft with ${description}?`;
  const replaces = codeArea.value === exampleText || (await askReader(question, "Replace it", "Keep my draft"));
  if (replaces) replaceText(newText);
  warnIfOtherText();
}

// Open the upload that the address names with ?upload=NUMBER, if it names one.
async function openUploadInAddress(exampleText) {
  const number = new URLSearchParams(location.search).get("upload");
  if (!/^\d{1,9}$/.test(number)) return;
  history.replaceState(null, "", location.pathname);
  const source = await askServer(`/api/uploads/${number}/source`);
  if (source.error) showProblem(source.error);
  else await openText(source.text, `upload ${number}`, exampleText);
}

async function startEditor() {
  const exampleText = await loadDraft();
  const restartButton = document.getElementById("restart");
  restartButton.addEventListener("click", () => openText(exampleText, "the example", exampleText));
  tryButton.addEventListener("click", tryBot);
  enterButton.addEventListener("click", enterBot);
  for (const button of [restartButton, tryButton, enterButton]) button.disabled = false;
  codeArea.addEventListener("input", warnIfOtherText);
  codeArea.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) tryBot();
  });
  document.getElementById("results").addEventListener("click", (event) => {
    if (!event.target.matches("a.watch") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    watchGame(event.target);
    document.getElementById("watching").scrollIntoView();
  });
  const { latestRun } = document.getElementById("workbench").dataset;
  if (latestRun) followRun(latestRun, null);
  await openUploadInAddress(exampleText);
}

startEditor();
