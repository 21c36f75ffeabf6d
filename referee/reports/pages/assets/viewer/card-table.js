// The card table, on which pits.js and spit.js draw.
//
// To draw a step, a game's script says where every card lies. The table then moves its existing card elements
// instead of making new ones, so that the cards slide to their new positions. A point is a pair [x, y].

// The layout for a tall screen is used only if the table is narrower than this many pixels.
const MAX_TALL_LAYOUT_WIDTH = 560;

class CardTable {
  // `layouts` holds a game's measurements for a `wide` screen and for a `tall` screen.
  constructor(layouts) {
    this.layouts = layouts;
    this.element = byId("card-table");
    // Each card's element and position, by the card's key. See `placeCards`.
    this.cards = new Map();
    this.fitToScreen();
  }

  // Chooses the layout, and scales the table to fill the space that it has.
  fitToScreen() {
    const felt = byId("felt");
    const isTall = felt.clientWidth < MAX_TALL_LAYOUT_WIDTH && innerHeight > innerWidth;
    this.layout = isTall ? this.layouts.tall : this.layouts.wide;
    const { width, height, nameLabelWidth } = this.layout;
    felt.style.setProperty("--table-shape", `${width} / ${height}`);
    const scale = Math.min(felt.clientWidth / width, felt.clientHeight / height);
    this.element.classList.toggle("tall", isTall);
    this.element.style.setProperty("--name-label-width", `${nameLabelWidth}px`);
    this.element.style.transform = `scale(${scale}) translate(${-width / 2}px, ${-height / 2}px)`;
  }

  // Adds an element to the table, and returns it.
  add(className, ...children) {
    const element = html("div", { class: className }, ...children);
    this.element.append(element);
    return element;
  }

  // Adds the label with a seat's name. It has room for a count, such as the score, and for a badge.
  addNameLabel(seat) {
    const name = html("span", { class: "name" }, gameData.names[seat]);
    const count = html("span");
    const badge = html("span");
    const nameLabel = withSeatColour(this.add("name-label", name, count, badge), seat);
    return { nameLabel, count, badge };
  }

  // Moves the cards to `positions`, which is a Map with one position for each card.
  // The key of a face-up card is its name.
  // The key of a face-down card is any longer text that says where it lies.
  // A position is { x, y, z }. It may also have a `rotation` in degrees, a `scale` and a `className`.
  placeCards(positions) {
    const spareCards = [];
    for (const [key, card] of this.cards) {
      if (!positions.has(key)) spareCards.push(card);
    }
    const cards = new Map();
    for (const [key, position] of positions) {
      cards.set(key, this.cards.get(key) ?? this.takeNearestCard(spareCards, key, position));
    }
    for (const card of spareCards) card.element.remove();
    this.cards = cards;
    for (const [key, card] of cards) this.moveCard(card, key, positions.get(key));
  }

  // Removes the nearest card from `spareCards`, or makes a card if there is none, and gives it the face of
  // `key`.
  // So a card that is turned over seems to come from where it lay. A face-down card's element holds no name.
  takeNearestCard(spareCards, key, { x, y }) {
    const distance = ({ position }) => Math.hypot(position.x - x, position.y - y);
    spareCards.sort((first, second) => distance(second) - distance(first));
    const card = spareCards.pop() ?? { element: this.add("card") };
    if (isFaceUp(key)) {
      card.element.replaceChildren(cardFace(key));
      card.element.dataset.card = key;
    } else {
      card.element.replaceChildren();
      delete card.element.dataset.card;
    }
    return card;
  }

  // Moves one card to `position`.
  moveCard(card, key, position) {
    const { x, y, z, rotation = 0, scale = this.layout.scale, className = "" } = position;
    card.position = position;
    card.element.className = `card ${faceClass(key)} ${className}`;
    card.element.style.zIndex = z;
    card.element.style.transform = `translate(${x}px, ${y}px) rotate(${rotation}deg) scale(${scale})`;
  }
}

// Says whether a card's key is the name of a card, such as "9h".
function isFaceUp(key) {
  return key.length === 2;
}

// Returns the class that gives a card its back or its colour.
function faceClass(key) {
  if (!isFaceUp(key)) return "down";
  return isRed(key) ? "red" : "";
}

// Moves an element of the table so that its centre is at a point.
function centreOn(element, [x, y]) {
  element.style.transform = `translate(${x}px, ${y}px) translate(-50%, -50%)`;
}

// Sets an element's text, and its class if one is given.
function setText(element, text, className = element.className) {
  if (element.textContent !== text) element.textContent = text;
  element.className = className;
}

// Returns a small angle that is always the same for one height in a pile, so that piles look laid by hand.
function tilt(height) {
  return ((height * 7) % 11) - 5;
}

// Returns the point that is `share` of the way from one point to another. The share is kept between 0 and 1.
function pointBetween(from, to, share) {
  const clamped = clamp(share, 0, 1);
  return from.map((start, axis) => start + (to[axis] - start) * clamped);
}
