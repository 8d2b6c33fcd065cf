// The player under every view: play, pause, step, scrub, speed, keyboard and a caption.
//
// A story is a list of steps, `{ caption, seconds = 1, chapter }`. Step 0 is how things stand at
// the start. At position 3 step 3 has just ended; at 3.25 step 4 is a quarter done, and the player
// calls `draw({ index: 4, progress: 0.25, position: 3.25 })`. A view draws from those alone, so
// scrubbing and stepping back need nothing more. A step with a `chapter` gets a button of that name.
//
// A view puts its picture in `player.stage`, and controls of its own in `player.tools` (top right).
// `arrange({ width, height })` lays the picture out for the room that it has: at each `load`, and
// whenever the window changes.

import { button, clamp, html, reducedMotion, select, set, svg } from "./draw.js";
import { Fit } from "./fit.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4];
const LONGEST_FRAME = 0.25; // seconds: a tab that was hidden carries on from where it was
const ICONS = {
  Restart: "M3 3h2v10H3zM13 3v10L6 8z",
  "Step back": "M10.5 2.5 12 4 8 8l4 4-1.5 1.5L5 8z",
  Play: "M4 2v12l10-6z",
  Pause: "M3.5 2.5h3v11h-3zM9.5 2.5h3v11h-3z",
  "Step forward": "M5.5 2.5 4 4l4 4-4 4 1.5 1.5L11 8z",
  "Full screen": "M2 2h5v2H4v3H2zM9 2h5v5h-2V4H9zM2 9h2v3h3v2H2zM12 9h2v5H9v-2h3z",
};

function showIcon(control, name, key) {
  const icon = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" });
  icon.append(svg("path", { d: ICONS[name] }));
  control.replaceChildren(icon);
  return set(control, { "aria-label": name, title: `${name} (${key})` });
}

export class Player {
  steps = [{ caption: "" }];
  position = 0;
  speed = 1;
  #goal = null; // the position that it is playing towards
  #request = null;
  #draw;
  #controls;
  #root;
  #arrange;
  #fit;
  #reserved = null;
  #chapters = null;

  constructor(root, { title, draw, arrange, notice }) {
    [this.#root, this.#draw, this.#arrange] = [root, draw, arrange];
    this.title = html("div", { class: "mr-title" }, title);
    this.tools = html("div", { class: "mr-tools" });
    this.stage = html("div", { class: "mr-stage" });
    this.caption = html("div", { class: "mr-caption", role: "status", "aria-atomic": "true" });
    this.element = html(
      "div",
      { class: "mr-player", tabindex: 0, role: "group", "aria-label": title },
      html("div", { class: "mr-head" }, this.title, this.tools),
      this.stage,
      this.caption,
      this.#bar(),
      this.#controls.chapters,
      notice,
    );
    this.element.addEventListener("keydown", (event) => this.#press(event));
    root.append(this.element);
    this.#fit = new Fit(root, this.stage, {
      prepare: (width) => this.#reserveCaption(width),
      arrange: (room) => {
        arrange(room);
        this.redraw();
      },
    });
  }

  get end() {
    return this.steps.length - 1;
  }

  get playing() {
    return this.#goal !== null;
  }

  /** Take a new story, or a longer one. It stays where it was, unless given a `position`. */
  load(steps, position = this.position) {
    this.retell(steps, position);
    if (!this.#fit.measure()) this.#arrange(this.#fit.room);
    this.redraw();
  }

  /** The same, for `arrange` to call: nothing is measured or drawn. */
  retell(steps, position = this.position) {
    this.steps = steps;
    this.position = clamp(position, 0, this.end);
    if (this.playing) this.#goal = Math.min(this.#goal, this.end);
    const chapter = (step, index) =>
      step.chapter &&
      button(step.chapter, () => this.playStep(index), { class: "mr-chapter", "data-step": index });
    // While the chapters are the same, so are their buttons, and one that has the keyboard keeps it.
    const chapters = JSON.stringify(steps.flatMap((step, index) => (step.chapter ? [step.chapter, index] : [])));
    if (chapters !== this.#chapters) this.#controls.chapters.replaceChildren(...steps.map(chapter).filter(Boolean));
    this.#chapters = chapters;
    this.#controls.scrubber.max = this.end;
  }

  close() {
    this.stop();
    this.#fit.stop();
  }

  /** Keep room for the longest caption, so that nothing moves as the story plays. */
  #reserveCaption(width) {
    const longest = this.steps.reduce((a, b) => (b.caption.length > a.caption.length ? b : a));
    const key = [width, longest.caption, getComputedStyle(this.caption).fontSize].join();
    if (key === this.#reserved) return;
    this.#reserved = key;
    const trial = html("div", { class: "mr-caption", "data-failed": Boolean(longest.failed) }, longest.caption);
    this.caption.after(trial);
    this.caption.style.minHeight = `${trial.offsetHeight}px`;
    trial.remove();
  }

  #toggleFullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) this.#root.requestFullscreen();
  }

  seek(position) {
    this.stop();
    this.#show(position);
  }

  /** Play up to `goal`. From the very end, it starts again. */
  play(goal = this.end) {
    if (this.position >= this.end) this.position = 0;
    this.stop();
    this.#goal = Math.min(goal, this.end);
    this.#showToggle();
    let before = null;
    const frame = (now) => {
      this.#advance(Math.min((now - (before ?? now)) / 1000, LONGEST_FRAME) * this.speed);
      before = now;
      if (this.position >= this.#goal) this.#pause();
      else if (this.playing) this.#request = requestAnimationFrame(frame);
    };
    this.#request = requestAnimationFrame(frame);
  }

  stop() {
    cancelAnimationFrame(this.#request);
    this.#goal = null;
    this.#showToggle();
  }

  /** Come to rest where it is. A view may draw more finely then than in motion. */
  #pause() {
    this.stop();
    this.redraw();
  }

  /** Play one step from its start, and pause at its end. */
  playStep(index) {
    if (index === 0 || reducedMotion()) return this.seek(index);
    this.seek(index - 1);
    this.play(index);
  }

  forward() {
    // Pressed again while a step plays, it finishes that step at once and starts on the next.
    if (this.playing) this.seek(Math.min(Math.floor(this.position) + 1, this.#goal));
    const next = Math.floor(this.position) + 1;
    if (next > this.end) return;
    if (reducedMotion()) this.seek(next);
    else this.play(next);
  }

  back() {
    this.seek(Math.ceil(this.position) - 1);
  }

  toggle() {
    if (this.playing) this.#pause();
    else this.play();
  }

  redraw() {
    this.#show(this.position);
  }

  #advance(seconds) {
    let position = this.position;
    while (seconds > 0 && position < this.#goal) {
      const next = Math.floor(position) + 1;
      const length = this.steps[next].seconds ?? 1;
      const left = (next - position) * length;
      position = seconds >= left ? next : position + seconds / length;
      seconds -= left;
    }
    this.#show(Math.min(position, this.#goal));
  }

  #show(position) {
    this.position = clamp(position, 0, this.end);
    const index = Math.ceil(this.position);
    // With reduced motion nothing travels: each step is shown as it ends.
    const shown = reducedMotion() ? index : this.position;
    const { scrubber, counter, chapters } = this.#controls;
    const { caption, failed } = this.steps[index];
    set(this.caption, { "data-failed": Boolean(failed) });
    if (this.caption.textContent !== caption) this.caption.textContent = caption;
    const count = `${index} / ${this.end}`;
    if (counter.textContent !== count) counter.textContent = count;
    scrubber.value = this.position;
    set(scrubber, { "aria-valuetext": `step ${index} of ${this.end}` });
    const current = [...chapters.children].findLast((chapter) => chapter.dataset.step <= index);
    for (const chapter of chapters.children) {
      set(chapter, { "aria-current": chapter === current && "step" });
    }
    this.element.dataset.position = this.position;
    this.#draw({ index, progress: shown - index + 1, position: shown });
  }

  #bar() {
    const control = (action, name, key) => showIcon(button("", action), name, key);
    const toggle = control(() => this.toggle(), "Play", "space");
    toggle.classList.add("mr-primary");
    const scrubber = html("input", { type: "range", min: 0, step: "any", "aria-label": "Position" });
    scrubber.addEventListener("input", () => this.seek(Number(scrubber.value)));
    const counter = html("span", { class: "mr-counter" });
    const speeds = SPEEDS.map((speed) => [speed, `${speed}×`]);
    const speed = select(speeds, 1, (chosen) => (this.speed = Number(chosen)));
    const chapters = html("div", { class: "mr-chapters", role: "group", "aria-label": "Go to" });
    this.#controls = { toggle, scrubber, counter, speed, chapters };
    return html(
      "div",
      { class: "mr-bar" },
      control(() => this.seek(0), "Restart", "Home"),
      control(() => this.back(), "Step back", "←"),
      toggle,
      control(() => this.forward(), "Step forward", "→"),
      scrubber,
      counter,
      set(speed, { "aria-label": "Speed", title: "Speed (+ and -)" }),
      document.fullscreenEnabled && control(() => this.#toggleFullScreen(), "Full screen", "F"),
    );
  }

  #showToggle() {
    showIcon(this.#controls.toggle, this.playing ? "Pause" : "Play", "space");
    this.element.dataset.playing = this.playing;
  }

  #changeSpeed(notches) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + notches, 0, SPEEDS.length - 1)];
    this.#controls.speed.value = this.speed;
  }

  #press(event) {
    const { target, key } = event;
    const typing = target.matches("input, select, textarea") && target !== this.#controls.scrubber;
    const pressing = key === " " && target.matches("button, [role=button]");
    if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = {
      " ": () => this.toggle(),
      ArrowRight: () => this.forward(),
      PageDown: () => this.forward(), // what a lecturer's clicker sends
      ArrowLeft: () => this.back(),
      PageUp: () => this.back(),
      Home: () => this.seek(0),
      End: () => this.seek(this.end),
      f: () => this.#toggleFullScreen(),
      "+": () => this.#changeSpeed(1),
      "-": () => this.#changeSpeed(-1),
    }[key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}
