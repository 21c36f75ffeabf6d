// The editor's text area: its line numbers, its indenting, and marking the line of an error.

const INDENT = "    ";
const codeArea = document.getElementById("code");
const lineNumbers = document.getElementById("line-numbers");
// The number of the line that has an error, or 0.
let markedLine = 0;
// After Esc, the Tab key leaves the text area, so that it does not trap a reader who has no mouse.
let tabLeaves = false;

// Write a number beside each line, and mark the line that has an error.
function showLineNumbers() {
  const numbers = codeArea.value.split("\n").map((_, index) => `${index + 1}\n`);
  // The empty lines at the end make room for the text area's scroll bar.
  numbers.push("\n\n");
  if (markedLine) {
    const mark = document.createElement("mark");
    mark.textContent = markedLine;
    const before = numbers.slice(0, markedLine - 1).join("");
    lineNumbers.replaceChildren(before, mark, "\n", numbers.slice(markedLine).join(""));
  } else {
    lineNumbers.textContent = numbers.join("");
  }
  lineNumbers.scrollTop = codeArea.scrollTop;
}

// Put this text in the text area, in place of all that it has.
function showText(text) {
  codeArea.value = text;
  markedLine = 0;
  showLineNumbers();
}

// Type this text in place of the selection. Unlike setting `value`, this can be undone with Ctrl+Z.
function typeText(text) {
  codeArea.focus();
  document.execCommand(text ? "insertText" : "delete", false, text);
}

// Mark a line as having an error, put the cursor at its end, and scroll to it.
function markLine(line) {
  const lines = codeArea.value.split("\n");
  markedLine = Math.min(line, lines.length);
  const start = lines.slice(0, markedLine - 1).reduce((length, text) => length + text.length + 1, 0);
  codeArea.setSelectionRange(start + lines[markedLine - 1].length, start + lines[markedLine - 1].length);
  const lineHeight = parseFloat(getComputedStyle(codeArea).lineHeight);
  codeArea.scrollTo(0, markedLine * lineHeight - codeArea.clientHeight / 2);
  showLineNumbers();
}

// Return where the line that holds this position begins.
function startOfLine(position) {
  return codeArea.value.slice(0, position).lastIndexOf("\n") + 1;
}

// Indent at the cursor. With a selection or with Shift, move whole lines to the right or to the left.
function indent(toTheLeft) {
  const { selectionStart, selectionEnd, value } = codeArea;
  if (selectionStart === selectionEnd && !toTheLeft) {
    typeText(INDENT);
    return;
  }
  const start = startOfLine(selectionStart);
  const lines = value.slice(start, selectionEnd);
  const moved = toTheLeft ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (moved === lines) return;
  codeArea.setSelectionRange(start, selectionEnd);
  typeText(moved);
  if (selectionStart !== selectionEnd) codeArea.setSelectionRange(start, start + moved.length);
}

// Begin a new line that is indented like the one before it, or further after a colon.
function beginNewLine() {
  const line = codeArea.value.slice(startOfLine(codeArea.selectionStart), codeArea.selectionStart);
  const [spaces] = line.match(/^[ \t]*/);
  const opensBlock = line.split("#")[0].trimEnd().endsWith(":");
  typeText(`\n${spaces}${opensBlock ? INDENT : ""}`);
}

codeArea.addEventListener("keydown", (event) => {
  const leaves = tabLeaves;
  if (event.key !== "Shift") tabLeaves = event.key === "Escape";
  if (codeArea.readOnly || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Tab" && !leaves) {
    event.preventDefault();
    indent(event.shiftKey);
  } else if (event.key === "Enter") {
    event.preventDefault();
    beginNewLine();
  }
});
codeArea.addEventListener("input", () => {
  markedLine = 0;
  showLineNumbers();
});
codeArea.addEventListener("scroll", () => {
  lineNumbers.scrollTop = codeArea.scrollTop;
});
