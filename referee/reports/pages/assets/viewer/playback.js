// The current position in the game, and playing on from there.
// Playback holds each step for a moment. Then it lets the game clock run until the next step.

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8];
// How long each kind of step is held, at normal speed. Any other kind takes only its time on the game clock.
const HOLD_MS = { ...GAME.holdMs, forfeit: 1500 };
// With no reach and no thinking the game clock stands still, and moves would not be seen at all.
const INSTANT_LANDING_MS = 150;
// A frame that comes later than this, as in a hidden tab, does not make the game jump ahead.
const MAX_FRAME_MS = 100;

class Playback {
  // `onChange` is called whenever the page must be drawn again.
  constructor(onChange) {
    this.onChange = onChange;
    this.speed = GAME.initialSpeed;
    this.isPlaying = false;
    // The index of the current step, and how long ago playback reached it, at normal speed.
    this.index = 0;
    this.msSinceStep = 0;
  }

  // The current step.
  get step() {
    return view.steps[this.index];
  }

  // The index of the view's last step.
  get lastIndex() {
    return view.steps.length - 1;
  }

  // The time on the game clock, in microseconds.
  get time() {
    const clockMs = Math.max(0, this.msSinceStep - this.holdMs());
    return this.step.time + clockMs * 1000;
  }

  // Returns how long the current step is held.
  holdMs() {
    const { kind, time } = this.step;
    if (kind in HOLD_MS) return HOLD_MS[kind];
    const isInstantLanding = kind === "landing" && view.steps[this.index - 1].time === time;
    return isInstantLanding ? INSTANT_LANDING_MS : 0;
  }

  // Returns how long it takes to get from the current step to the next. There must be a next step.
  stepLengthMs() {
    const clockUs = view.steps[this.index + 1].time - this.step.time;
    return this.holdMs() + clockUs / 1000;
  }

  // Goes to a step, and pauses there.
  goTo(index) {
    this.index = clamp(index, 0, this.lastIndex);
    this.msSinceStep = 0;
    this.pause();
  }

  // Goes to the nearest step that `isWanted` accepts, and pauses. `direction` is 1 for forwards, or -1.
  // With `wrap`, the search goes on from the other end of the game.
  seek(direction, isWanted = () => true, { wrap = false } = {}) {
    const stepCount = view.steps.length;
    for (let distance = 1; distance <= stepCount; distance += 1) {
      let index = this.index + direction * distance;
      if (wrap) index = (index + stepCount) % stepCount;
      if (index < 0 || index >= stepCount) break;
      if (isWanted(view.steps[index])) {
        this.goTo(index);
        return;
      }
    }
    this.pause();
  }

  // Stops playing.
  pause() {
    this.isPlaying = false;
    cancelAnimationFrame(this.frameRequest);
    this.onChange();
  }

  // Starts playing. At the end of the game, it starts again from the beginning.
  play() {
    if (this.index === this.lastIndex) this.goTo(0);
    this.isPlaying = true;
    this.lastFrameAt = performance.now();
    this.onFrame(this.lastFrameAt);
  }

  // Pauses if the game is playing, and plays if it is paused.
  toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  // Moves on by the time since the previous frame, and asks for another frame unless the game is over.
  onFrame(now) {
    const elapsedMs = clamp(now - this.lastFrameAt, 0, MAX_FRAME_MS);
    this.lastFrameAt = now;
    this.advance(elapsedMs * this.speed);
    if (this.index === this.lastIndex) {
      this.goTo(this.lastIndex);
      return;
    }
    this.frameRequest = requestAnimationFrame((time) => this.onFrame(time));
    this.onChange();
  }

  // Moves on by `elapsedMs`, past as many steps as fit in that time.
  advance(elapsedMs) {
    this.msSinceStep += elapsedMs;
    while (this.index < this.lastIndex && this.msSinceStep >= this.stepLengthMs()) {
      this.msSinceStep -= this.stepLengthMs();
      this.index += 1;
    }
  }
}
