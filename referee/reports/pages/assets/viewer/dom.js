// The only ways in which the page makes elements. A string child is always text.

function byId(id) {
  return document.getElementById(id);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS(byId("lanes").namespaceURI, tag), attributes, children);
}

function inSeatColour(element, seat) {
  element.style.setProperty("--seat", `var(--seat-${seat})`);
  return element;
}

function notify(...children) {
  byId("notice").replaceChildren(...children);
}

// The step's sentence, with what only its seat knew.
function sentence(step) {
  const style = step.aside && step.move?.fault ? { class: "fault" } : {};
  return html("span", style, step.text, " ", html("span", { class: "aside" }, step.aside));
}
