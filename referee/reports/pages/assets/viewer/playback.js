// Where the page stands in the game. Each step is held for a moment; then the game clock runs to the next.

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8];
// At normal speed. A step that is not listed takes only the time that the game clock gives it.
const HOLD_MS = { ...GAME.holdMs, forfeit: 1500 };
// With no reach and no thinking the game clock stands still, and moves would not be seen at all.
const INSTANT_LANDING_MS = 150;
const LONGEST_FRAME_MS = 100;

class Playback {
  constructor(onChange) {
    this.onChange = onChange;
    this.speed = GAME.speed;
    this.playing = false;
    this.index = 0;
    this.spentMs = 0;
  }

  get last() {
    return view.steps.length - 1;
  }

  // The game clock, in microseconds.
  get time() {
    return view.steps[this.index].time + Math.max(0, this.spentMs - this.holdMs()) * 1000;
  }

  gapMs() {
    return this.index === this.last ? 0 : (view.steps[this.index + 1].time - view.steps[this.index].time) / 1000;
  }

  holdMs() {
    const { kind, time } = view.steps[this.index];
    const instant = kind === "landing" && view.steps[this.index - 1].time === time;
    return HOLD_MS[kind] ?? (instant ? INSTANT_LANDING_MS : 0);
  }

  goTo(index) {
    this.index = Math.max(0, Math.min(this.last, index));
    this.spentMs = 0;
    this.pause();
  }

  // Go to the nearest step in `direction` that `wanted` accepts.
  seek(direction, wanted = () => true, wrap = false) {
    const count = this.last + 1;
    for (let distance = 1; distance <= count; distance += 1) {
      const index = this.index + direction * distance;
      const step = view.steps[wrap ? (index + count) % count : index];
      if (!step) break;
      if (wanted(step)) return this.goTo((index + count) % count);
    }
    this.pause();
  }

  pause() {
    this.playing = false;
    cancelAnimationFrame(this.frame);
    this.onChange();
  }

  toggle() {
    if (this.playing) return this.pause();
    if (this.index === this.last) this.goTo(0);
    this.playing = true;
    let before = performance.now();
    const tick = (now) => {
      this.advance(Math.max(0, Math.min(LONGEST_FRAME_MS, now - before)) * this.speed);
      before = now;
      if (this.index === this.last) return this.goTo(this.last);
      this.frame = requestAnimationFrame(tick);
      this.onChange();
    };
    tick(before);
  }

  advance(elapsedMs) {
    this.spentMs += elapsedMs;
    while (this.index < this.last && this.spentMs >= this.holdMs() + this.gapMs()) {
      this.spentMs -= this.holdMs() + this.gapMs();
      this.index += 1;
    }
  }
}
