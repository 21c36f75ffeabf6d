// The timeline of a game of Spit.
// Each seat has a lane, in which each move is a bar: first thinking, then reach.
// The bars slide past a fixed line that marks the present moment.

const TICK_INTERVAL_US = 250_000;
const US_PER_REM = 32_000;
// A pointer that moves further than this between down and up is dragging, not tapping.
const MAX_TAP_PIXELS = 10;
// The present moment is drawn at this share of the width.
const PRESENT_SHARE = 0.68;

// Shortens a long name in the middle. The end stays, since two versions of a bot differ there.
function shortName(name) {
  const letters = [...name];
  if (letters.length <= 9) return name;
  return [...letters.slice(0, 4), "…", ...letters.slice(-4)].join("");
}

class Timeline {
  // `onPick` is called with the index of a step when the reader taps its bar.
  constructor(onPick) {
    this.element = byId("lanes");
    byId("timeline").hidden = false;
    // The bars are replaced at every frame, so none gets a click. A touch that scrolls ends in no pointerup.
    let press = null;
    addEventListener("pointerdown", (event) => {
      press = { bar: event.target.closest(".move-bar"), x: event.x, y: event.y };
    });
    addEventListener("pointerup", (event) => {
      if (!press?.bar) return;
      const distance = Math.hypot(event.x - press.x, event.y - press.y);
      if (distance < MAX_TAP_PIXELS) onPick(Number(press.bar.dataset.step));
    });
  }

  // Draws the timeline at `time`, which is between `currentStep` and the next step.
  draw(currentStep, time) {
    this.measure(time);
    const steps = view.steps.filter((step) => this.isVisible(step, currentStep));
    const bars = steps.map((step) => this.makeBar(step, currentStep));
    this.element.replaceChildren(
      ...this.makeTicks(),
      ...bars,
      this.makeLine("now", time),
      ...this.makeNames(),
    );
    byId("clock").textContent = `${(time / 1e6).toFixed(3)} s`;
  }

  // Works out the timeline's size, and the part of the game clock that it shows around `time`.
  measure(time) {
    const { width, height } = this.element.getBoundingClientRect();
    this.time = time;
    this.width = width;
    this.height = height;
    this.rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.usPerPixel = US_PER_REM / this.rem;
    this.startTime = time - width * PRESENT_SHARE * this.usPerPixel;
    this.endTime = time + width * (1 - PRESENT_SHARE) * this.usPerPixel;
  }

  // Returns the x coordinate of a time on the game clock.
  xOf(time) {
    return this.width * PRESENT_SHARE + (time - this.time) / this.usPerPixel;
  }

  // Returns the top and the height of a seat's lane.
  laneOf(seat) {
    const topShare = seat === nearSeat() ? 0.4 : 0.03;
    return { y: this.height * topShare, height: this.height * 0.32 };
  }

  // Says whether a step has a bar in the part of the game that is shown.
  isVisible({ move }, currentStep) {
    if (!move?.outcome) return false;
    // A seat's future moves would name cards that are still face down.
    const hasBeenAsked = move.asked <= this.time && move.lastEventSeen <= currentStep.gameEvent;
    if (!showsAllHands() && !hasBeenAsked) return false;
    return move.asked + move.thinking + move.reach >= this.startTime && move.asked <= this.endTime;
  }

  // Makes a vertical line across both lanes.
  makeLine(className, time) {
    const x = this.xOf(time);
    return svg("line", { class: className, x1: x, x2: x, y1: 0, y2: this.height * 0.78 });
  }

  // Makes the lines and the labels that mark the time.
  makeTicks() {
    const elements = [];
    const firstTick = Math.max(0, Math.ceil(this.startTime / TICK_INTERVAL_US) * TICK_INTERVAL_US);
    for (let tick = firstTick; tick < this.endTime; tick += TICK_INTERVAL_US) {
      const labelAttributes = { x: this.xOf(tick), y: this.height * 0.89, "text-anchor": "middle" };
      elements.push(this.makeLine("tick", tick));
      elements.push(svg("text", labelAttributes, (tick / 1e6).toFixed(2)));
    }
    return elements;
  }

  // Makes the seats' names at the left, on a background that hides the bars.
  makeNames() {
    const background = svg("rect", { class: "backing", width: 6.4 * this.rem, height: this.height });
    const names = gameData.names.map((name, seat) => {
      const lane = this.laneOf(seat);
      const label = svg(
        "text",
        { class: "name", x: 0.6 * this.rem, y: lane.y + lane.height / 2 },
        shortName(name),
      );
      // The inner svg cuts off a long name.
      const box = svg("svg", { width: 6.2 * this.rem, height: this.height }, label);
      return withSeatColour(box, seat);
    });
    return [background, ...names];
  }

  // Makes the bar of one step's move.
  makeBar(step, currentStep) {
    const { move } = step;
    const lane = this.laneOf(step.seat);
    // A seat does not know how its move ends until it has ended.
    const isOutcomeKnown = showsAllHands() || step.index <= currentStep.index;
    const outcome = isOutcomeKnown ? move.outcome : "landed";
    let endTime = move.asked + move.thinking + move.reach;
    // A dropped move ends where it was dropped, because the seat's next move begins there.
    if (outcome === "dropped") endTime = Math.min(endTime, step.time);
    const reachTime = Math.min(move.asked + move.thinking, endTime);

    const classes = ["move-bar"];
    if (outcome !== "landed") classes.push("lost");
    if (move.asked > this.time) classes.push("future");
    if (step.index === view.firstDifference?.index) classes.push("difference");

    const hasRoomForLabel = this.xOf(endTime) - this.xOf(reachTime) > lane.height * 2;
    const label = move.type === "shift" ? `shift ${move.card}` : (move.card ?? move.type);
    const labelPosition = { x: this.xOf((reachTime + endTime) / 2), y: lane.y + lane.height / 2 };
    const bar = svg(
      "g",
      { class: classes.join(" "), "data-step": step.index },
      this.makeBarPart("thinking", lane, move.asked, reachTime),
      this.makeBarPart("reach", lane, reachTime, endTime),
      svg("text", labelPosition, hasRoomForLabel ? label : ""),
    );
    return withSeatColour(bar, step.seat);
  }

  // Makes the part of a bar that lies between two times.
  makeBarPart(className, lane, from, to) {
    const width = to > from ? Math.max(1, this.xOf(to) - this.xOf(from) - 1) : 0;
    return svg("rect", { class: className, ...lane, x: this.xOf(from), width, rx: 2 });
  }
}
