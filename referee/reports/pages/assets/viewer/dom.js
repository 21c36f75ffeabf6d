// Helpers that make and change elements. The viewer makes its elements only through these functions.
// A child that is a string always becomes text, so a bot's name or note can never become markup.

// Returns the element with this id.
function byId(id) {
  return document.getElementById(id);
}

// Sets several attributes of an element.
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

// Makes an HTML element.
function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

// Makes an SVG element.
// The namespace is taken from an existing one, so that the page holds no outside address.
function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS(byId("lanes").namespaceURI, tag);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

// Gives an element the colour of a seat, and returns the element.
function withSeatColour(element, seat) {
  element.style.setProperty("--seat", `var(--seat-${seat})`);
  return element;
}

// Shows a notice at the top of the page. With no arguments, it removes the notice.
function showNotice(...children) {
  byId("notice").replaceChildren(...children);
}

// Makes the sentence that describes a step, followed by what only the step's seat knew.
function stepSentence(step) {
  const attributes = step.privateText && step.move?.fault ? { class: "fault" } : {};
  const privateText = html("span", { class: "aside" }, step.privateText);
  return html("span", attributes, step.text, " ", privateText);
}

// Returns `value` if it lies between `low` and `high`, or else the nearer of the two.
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
