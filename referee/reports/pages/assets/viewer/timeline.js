// Spit's two lanes of thinking and reach, which slide past a fixed line at the present moment.

const TICK_US = 250_000;
const US_PER_REM = 32_000;
const TAP_PIXELS = 10;
const PRESENT = 0.68;

// The end stays, since versions differ there.
function shortened(name) {
  const letters = [...name];
  return letters.length > 9 ? [...letters.slice(0, 4), "…", ...letters.slice(-4)].join("") : name;
}

class Timeline {
  constructor(onPick) {
    this.element = byId("lanes");
    byId("timeline").hidden = false;
    // The bars are replaced at every frame, so none gets a click. A touch that scrolls ends in no pointerup.
    let pressed = null;
    addEventListener("pointerdown", (event) => (pressed = { bar: event.target.closest(".flight"), x: event.x, y: event.y }));
    addEventListener("pointerup", ({ x, y }) => {
      if (pressed?.bar && Math.hypot(x - pressed.x, y - pressed.y) < TAP_PIXELS) onPick(Number(pressed.bar.dataset.step));
    });
  }

  draw(here, time) {
    const { width, height } = this.element.getBoundingClientRect();
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const usPerPixel = US_PER_REM / rem;
    const x = (us) => width * PRESENT + (us - time) / usPerPixel;
    const [start, end] = [time - width * PRESENT * usPerPixel, time + width * (1 - PRESENT) * usPerPixel];
    const lane = (seat) => ({ y: height * (seat === (view.seat ?? 0) ? 0.4 : 0.03), height: height * 0.32 });
    const parts = [];

    for (let tick = Math.max(0, Math.ceil(start / TICK_US) * TICK_US); tick < end; tick += TICK_US) {
      parts.push(svg("line", { class: "tick", x1: x(tick), x2: x(tick), y1: 0, y2: height * 0.78 }));
      parts.push(svg("text", { x: x(tick), y: height * 0.89, "text-anchor": "middle" }, (tick / 1e6).toFixed(2)));
    }
    for (const step of view.steps.filter(({ move }) => move?.outcome)) {
      const { asked, thinking, reach, seen } = step.move;
      // A seat's coming moves would name cards that are still face down.
      const isKnown = view.seat === null || (asked <= time && seen <= here.event);
      if (isKnown && asked + thinking + reach >= start && asked <= end) parts.push(this.bar(step, here, lane(step.seat), x, time));
    }
    parts.push(svg("line", { class: "now", x1: x(time), x2: x(time), y1: 0, y2: height * 0.78 }));
    parts.push(svg("rect", { class: "backing", width: 5.6 * rem, height }));
    film.names.forEach((name, seat) => {
      const { y, height: laneHeight } = lane(seat);
      const label = svg("text", { class: "name", x: 0.6 * rem, y: y + laneHeight / 2 }, shortened(name));
      // The inner svg clips a long name.
      parts.push(inSeatColour(svg("svg", { width: 5.4 * rem, height }, label), seat));
    });
    this.element.replaceChildren(...parts);
    byId("clock").textContent = `${(time / 1e6).toFixed(3)} s`;
  }

  bar({ move: flight, seat, index, time: settled }, here, lane, x, time) {
    const span = (className, from, to) =>
      svg("rect", { class: className, ...lane, x: x(from), width: to > from ? Math.max(1, x(to) - x(from) - 1) : 0, rx: 2 });
    // A dropped move ends where it was dropped: the seat's next move begins there.
    const outcome = view.seat === null || index <= here.index ? flight.outcome : "landed";
    const end = Math.min(flight.asked + flight.thinking + flight.reach, outcome === "dropped" ? settled : Infinity);
    const reaching = Math.min(flight.asked + flight.thinking, end);
    const roomy = x(end) - x(reaching) > lane.height * 2;
    const words = flight.type === "shift" ? `shift ${flight.card}` : (flight.card ?? flight.type);
    const middle = { x: x((reaching + end) / 2), y: lane.y + lane.height / 2 };
    const looks = ["flight", outcome === "landed" ? "" : "lost", flight.asked > time ? "coming" : ""];
    if (index === view.difference?.index) looks.push("difference");
    const bar = svg(
      "g",
      { class: looks.join(" "), "data-step": index },
      span("thinking", flight.asked, reaching),
      span("reach", reaching, end),
      svg("text", middle, roomy ? words : ""),
    );
    return inSeatColour(bar, seat);
  }
}
