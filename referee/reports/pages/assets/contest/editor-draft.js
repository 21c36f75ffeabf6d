// Keeps the editor's text safe. The server has the draft. Until it has the latest change, this browser keeps
// a copy too. That copy is then removed, because the next person may use the same computer.

const SAVE_DELAY_MS = 700;
const RETRY_MS = 3000;
const ANSWER_TIMEOUT_MS = 15_000;
const { entrant } = document.getElementById("workbench").dataset;
const copyKey = `pitspit draft of ${entrant}`;
// The text that the server is known to have, and its revision.
let savedDraft = null;
// The server knows this window by this random name.
let writer = crypto.getRandomValues(new Uint32Array(2)).join("-");
let saveTimer = null;
let isSaving = false;

function showSaveStatus(text, isWarning = false) {
  const status = document.getElementById("saved");
  status.textContent = text;
  status.classList.toggle("warn", isWarning);
}

// Send a request, and return the server's JSON with the `status` added. If no answer comes, the status is 0.
async function askServer(address, options = {}) {
  try {
    const response = await fetch(address, { ...options, signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) });
    return { ...(await readUploadResponse(response)), status: response.status };
  } catch {
    return { error: "The server does not answer. Check your connection.", status: 0 };
  }
}

// Show a question with two buttons above the text. Return whether the reader pressed the first one.
async function askReader(question, firstAnswer, secondAnswer) {
  const box = document.getElementById("question");
  const buttons = [...box.querySelectorAll("button")];
  box.querySelector("p").textContent = question;
  buttons[0].textContent = firstAnswer;
  buttons[1].textContent = secondAnswer;
  box.hidden = false;
  box.scrollIntoView({ block: "nearest" });
  const pressed = await new Promise((resolve) => {
    for (const button of buttons) button.onclick = () => resolve(button);
  });
  box.hidden = true;
  return pressed === buttons[0];
}

function hasUnsavedText() {
  return savedDraft !== null && codeArea.value !== savedDraft.text;
}

// Keep a copy of unsaved text in this browser, or remove this window's copy. Return whether that worked.
function updateBrowserCopy() {
  try {
    if (hasUnsavedText()) {
      const copy = { text: codeArea.value, revision: savedDraft.revision, writer };
      localStorage.setItem(copyKey, JSON.stringify(copy));
    } else if (readBrowserCopy()?.writer === writer) {
      localStorage.removeItem(copyKey);
    }
    return true;
  } catch {
    return false; // The browser's storage is full, or switched off.
  }
}

function readBrowserCopy() {
  try {
    return JSON.parse(localStorage.getItem(copyKey));
  } catch {
    return null;
  }
}

function saveAfter(delayMs) {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(saveDraft, delayMs);
}

// Send the text to the server. If that fails, try again until it works.
async function saveDraft() {
  if (isSaving) return;
  isSaving = true;
  const text = codeArea.value;
  const query = new URLSearchParams({ entrant, revision: savedDraft.revision, writer });
  const answer = await askServer(`/api/draft?${query}`, { method: "POST", body: text });
  if (answer.status === 200) savedDraft = { text, revision: answer.revision };
  if (answer.status === 409) await chooseBetweenDrafts();
  isSaving = false;

  const hasCopy = updateBrowserCopy();
  if (answer.status !== 200 && answer.status !== 409) {
    const safety = hasCopy ? "This browser keeps your text until then." : "Do not close this page.";
    showSaveStatus(`Your draft is not saved yet. ${answer.error} It will be tried again. ${safety}`, true);
    saveAfter(RETRY_MS);
  } else if (hasUnsavedText()) {
    saveAfter(SAVE_DELAY_MS);
  } else {
    showSaveStatus("Your draft is saved.");
  }
}

// Ask the reader which text to keep, after another window has saved a different one.
async function chooseBetweenDrafts() {
  showSaveStatus("Your draft is not saved yet. Answer the question above the text.", true);
  const keepsThis = await askReader(
    "You changed your draft in another window, or on another computer. Which text do you want?",
    "Keep the text below",
    "Load the other text",
  );
  const other = await askServer("/api/draft");
  if (other.status !== 200) return;
  savedDraft = { text: other.text, revision: other.revision };
  if (!keepsThis) replaceText(other.text);
}

// Replace all the text, in a way that Ctrl+Z can undo.
function replaceText(text) {
  codeArea.select();
  typeText(text);
  codeArea.setSelectionRange(0, 0);
  codeArea.scrollTo(0, 0);
}

// Show the entrant's draft, and begin to save each change. Return the text of the example bot.
async function loadDraft() {
  let draft = await askServer("/api/draft");
  while (draft.status !== 200) {
    showSaveStatus(`Your draft could not be loaded. ${draft.error} It will be tried again.`, true);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    draft = await askServer("/api/draft");
  }
  savedDraft = { text: draft.text, revision: draft.revision };
  const copy = readBrowserCopy();
  if (copy) {
    // This window goes on from where the one that left the copy stopped.
    writer = copy.writer;
    savedDraft.revision = copy.revision;
    saveAfter(0);
  }
  showText(copy ? copy.text : draft.text);
  showSaveStatus(copy ? "Saving ..." : "Your draft is saved as you type.");
  codeArea.readOnly = false;
  codeArea.addEventListener("input", () => {
    updateBrowserCopy();
    if (!document.getElementById("saved").matches(".warn")) showSaveStatus("Saving ...");
    saveAfter(SAVE_DELAY_MS);
  });
  return draft.first_text;
}

addEventListener("beforeunload", (event) => {
  if (hasUnsavedText() && !updateBrowserCopy()) event.preventDefault();
});
