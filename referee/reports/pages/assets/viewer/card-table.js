// The stage. Its cards are moved rather than made anew, so that they glide from place to place.

class Stage {
  // `plans` gives a game's measurements for a wide and for a tall screen.
  constructor(plans) {
    this.plans = plans;
    this.element = byId("stage");
    this.cards = new Map();
    this.fit();
  }

  fit() {
    const felt = byId("felt");
    const tall = felt.clientWidth < 560 && innerHeight > innerWidth;
    const { width, height, plateWidth } = (this.plan = tall ? this.plans.tall : this.plans.wide);
    felt.style.setProperty("--table-shape", `${width} / ${height}`);
    const scale = Math.min(felt.clientWidth / width, felt.clientHeight / height);
    const { style, classList } = this.element;
    classList.toggle("tall", tall);
    style.setProperty("--plate-width", `${plateWidth}px`);
    style.transform = `scale(${scale}) translate(${-width / 2}px, ${-height / 2}px)`;
  }

  add(className, ...children) {
    return this.element.appendChild(html("div", { class: className }, ...children));
  }

  // A name plate, with a place for a figure and for a chip.
  addPlate(seat) {
    const [figure, chip] = [html("span"), html("span")];
    const plate = this.add("plate", html("span", { class: "name" }, film.names[seat]), figure, chip);
    return { plate: inSeatColour(plate, seat), figure, chip };
  }

  // `spots` are by a card's name or, for one that lies face down, by any longer name for its place.
  // Each is { x, y, z }, and may have `turn` in degrees, `scale` and `look`, a class.
  putCards(spots) {
    const free = [...this.cards].filter(([name]) => !spots.has(name)).map(([, card]) => card);
    const placed = [...spots].map(([name, spot]) => [name, this.cards.get(name) ?? this.nearest(free, name, spot)]);
    for (const { element } of free) element.remove();
    this.cards = new Map(placed);
    for (const [name, card] of this.cards) {
      const { x, y, z, turn = 0, scale = this.plan.scale, look = "" } = (card.spot = spots.get(name));
      card.element.className = `card ${isFace(name) ? (isRed(name) ? "red" : "") : "down"} ${look}`;
      card.element.style.zIndex = z;
      card.element.style.transform = `translate(${x}px, ${y}px) rotate(${turn}deg) scale(${scale})`;
    }
  }

  // A card that is turned over is drawn with the element that was closest. One that is face down has no name.
  nearest(free, name, { x, y }) {
    const distance = ({ spot }) => Math.hypot(spot.x - x, spot.y - y);
    const card = free.sort((one, other) => distance(other) - distance(one)).pop() ?? { element: this.add("card") };
    card.element.replaceChildren(...(isFace(name) ? [cardFace(name)] : []));
    if (isFace(name)) card.element.dataset.card = name;
    else delete card.element.dataset.card;
    return card;
  }
}

function isFace(name) {
  return name.length === 2;
}

function centreOn(element, [x, y]) {
  element.style.transform = `translate(${x}px, ${y}px) translate(-50%, -50%)`;
}

function setText(element, text, className = element.className) {
  if (element.textContent !== text) element.textContent = text;
  element.className = className;
}

// A small tilt that is always the same for one place in a pile, so that piles look laid by hand.
function tilt(place) {
  return ((place * 7) % 11) - 5;
}
