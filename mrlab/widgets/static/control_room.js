// The control room: the floor of a job, a timeline of its attempts, and buttons while it is live.

import { Attributes } from "./attributes.js";
import { button, clamp, colour, html, inkOn, label, set, svg, textWidth } from "./draw.js";
import { Floor, MAPREDUCE, ROW, TOP, canvas, floorPicture, heightForCards, keyHeight } from "./floor.js";
import { rect, refill, write } from "./floor_parts.js";
import { Job, clock } from "./floor_state.js";
import { Player } from "./player.js";

const BUTTONS = 128; // the width that a worker's buttons take
const MOST_ROWS = 6; // more workers than this get small cards, unless they need buttons
const LEAST_HEIGHT = 150; // of the columns
const LANES = { x: 80, h: 19, most: 12, attempts: 400 };
// What a student's coordinator has queued is its own business.
const LAB = { ...MAPREDUCE, headings: MAPREDUCE.headings.with(0, "Not running"), states: { ...MAPREDUCE.states, waiting: "not begun", again: "undone" } };
const ACTIONS = {
  kill: ["Kill", "End its process, and lose its disk", ["up", "slowed", "frozen", "stalled"]],
  freeze: ["Freeze", "Suspend its process: it does not answer, but it is not dead", ["up"]],
  slow: ["Slow", "Let it run a tenth of the time, for 20 seconds", ["up"]],
  restart: ["Restart", "Start a new process, with an empty disk", ["up", "slowed", "frozen", "stalled", "dead"]],
};

/** Each worker gets as many lanes as it ever ran attempts at once. Null if that is too many. */
function lanesOf(job) {
  if (job.workers.length > LANES.most || job.attempts.length > LANES.attempts) return null;
  const lanes = job.workers.map((name) => [{ name, attempts: [] }]);
  for (const attempt of job.attempts.filter(({ worker }) => worker !== null)) {
    const own = lanes[attempt.worker];
    const free = own.find(({ attempts }) => !attempts.length || attempts.at(-1).end <= attempt.start);
    if (free) free.attempts.push(attempt);
    else own.push({ name: "", attempts: [attempt] });
  }
  return lanes.flat().length <= LANES.most ? lanes.flat() : null;
}

/** A bar for each attempt so far, in its worker's lanes. */
class Timeline {
  static heightOf = (lanes) => 24 + lanes.length * LANES.h + 16;

  constructor(lanes, top, width) {
    this.length = width - LANES.x;
    this.top = top + 24;
    this.height = Timeline.heightOf(lanes);
    this.bars = svg("g");
    this.last = label(width, top + this.height - 8, "", { size: 11, anchor: "end", class: "mr-muted" });
    const lane = ({ name }, n) => {
      const y = this.top + n * LANES.h;
      const track = rect({ x: LANES.x, w: this.length, y, h: LANES.h - 2 }, "card", 2);
      return [track, label(0, y + 8, name, { size: 12, width: LANES.x - 8 })];
    };
    const key = "✗ lost or failed   = another attempt won   dashed: a backup";
    this.element = svg(
      "g",
      { class: "timeline" },
      label(0, top + 12, "Attempts", { bold: true }),
      label(width, top + 12, key, { size: 11.5, anchor: "end", class: "mr-muted key" }),
      label(LANES.x, top + this.height - 8, "0", { size: 11, class: "mr-muted" }),
      [lanes.map(lane), this.bars, this.last],
    );
  }

  draw(job, now) {
    const x = (time) => LANES.x + (this.length * time) / (job.end || 1);
    write(this.last, clock(job.end));
    refill(this.bars, [now.time, job.end, ...now.tasks.map((task) => task.state)].join(), () =>
      lanesOf(job).flatMap(({ attempts }, lane) => attempts.map((attempt) => {
        if (!now.past(attempt.began)) return null;
        const over = now.past(attempt.ended);
        const outrun = over && attempt.failure === "outrun";
        const wasted = now.past(attempt.lost) || (over && !["", "paused"].includes(attempt.failure));
        const { index } = job.tasks[attempt.task];
        const reduce = attempt.task >= job.maps;
        const [left, y] = [x(attempt.start), this.top + lane * LANES.h];
        const box = { x: left, y, w: Math.max(1.5, x(over ? attempt.end : now.time) - left - 1), h: LANES.h - 2 };
        const bar = set(rect(box, "", 2), { "stroke-dasharray": attempt.backup ? "4 2" : null });
        const sign = outrun ? "= " : wasted ? "✗ " : "";
        const words = [sign + MAPREDUCE.task(reduce, index), sign + index, sign.trim()].find(
          (text) => textWidth(text, { size: 11 }) < box.w - 4,
        );
        const text = words && label(left + 3, y + 8, words, { size: 11 });
        if (reduce && !wasted) bar.style.fill = colour(index);
        if (reduce && !wasted && text) text.style.fill = inkOn(index);
        return svg("g", { class: wasted ? "attempt wasted" : "attempt" }, bar, text);
      })),
    );
  }
}

class Room {
  constructor(job, room, hasButtons, send) {
    const size = canvas(room);
    const { width, narrow } = size;
    const total = job.workers.length;
    const [queue, reduces] = narrow ? [92, 112] : [112, 128];
    const columns = [[0, queue], [queue + 8, width - queue - reduces - 26], [width - reduces, reduces]];
    // What there is no room for goes in this order: the timeline, the wide cards, the key.
    const free = size.height - TOP - 2;
    const rows = Math.max(total * ROW - 6, LEAST_HEIGHT);
    const wide = !narrow && (hasButtons || (total <= MOST_ROWS && rows + keyHeight(width) <= free));
    const least = wide || hasButtons ? rows : Math.max(Math.min(heightForCards(total, columns[1][1]), free), LEAST_HEIGHT);
    const key = least + keyHeight(width) <= free;
    const lanes = lanesOf(job);
    const under = keyHeight(width) + (lanes ? Timeline.heightOf(lanes) + 4 : Infinity);
    const timed = least + under <= free;
    const most = Math.max(least, total <= MOST_ROWS ? Math.min(job.reduces * 44, 310) : 310, 176);
    const height = Math.floor(clamp(free - (timed ? under : key * keyHeight(width)), least, most));
    const spare = hasButtons ? BUTTONS : 0;
    this.floor = new Floor(job, { words: job.byStudent ? LAB : MAPREDUCE, width, columns, height, key, wide, spare });
    this.timeline = timed ? new Timeline(lanes, this.floor.bottom + 4, width) : null;
    this.panels = hasButtons ? job.workers.map((name, n) => this.#panel(name, n, size.zoom, send)) : [];
    const whole = this.floor.bottom + (timed ? this.timeline.height + 4 : 2);
    const about = "The queue, the workers and their tasks";
    this.element = floorPicture(size, whole, about, this.floor.element, this.timeline?.element);
    this.element.append(...this.panels);
  }

  // Real buttons, laid over the right end of a worker's card.
  #panel(worker, n, zoom, send) {
    const { x, y, w, h } = this.floor.cards[n].box;
    const buttons = Object.entries(ACTIONS).map(([action, [text, title]]) =>
      button(text, () => send({ action, worker }), { title, "aria-label": `${text} ${worker}` }),
    );
    const panel = html("div", { class: "room-buttons" }, buttons);
    const place = { left: x + w - BUTTONS, top: y + h / 2 - 27, width: BUTTONS - 5, height: 54 };
    for (const [side, length] of Object.entries(place)) panel.style[side] = `${length * zoom}px`;
    return panel;
  }

  draw(job, frame, live) {
    const now = job.at(frame);
    this.floor.draw(now, live ? now.time : frame.position);
    if (this.timeline) this.timeline.draw(job, now);
    this.panels.forEach((panel, n) =>
      Object.values(ACTIONS).forEach(([, , when], i) => {
        panel.children[i].disabled = !live || !when.includes(now.workers[n].condition);
      }),
    );
  }
}

export function render({ model, root, notice }) {
  let scene, job, view, shape;
  const isLive = () => Boolean(scene.live) && !model.offline;
  const send = (request) => {
    player.element.focus({ preventScroll: true }); // the button is about to be disabled or hidden
    model.send(request);
  };
  const badge = html("span", { class: "room-badge" });
  const refusal = html("div", { class: "mr-notice mr-bad", "aria-live": "polite" });
  const own = new Attributes();
  const catchUp = button("Back to live", () => player.seek(player.end));
  const resume = button("Resume job", () => send({ action: "resume" }), { class: "mr-button mr-primary" });
  const cancel = button("Cancel job", () => send({ action: "cancel" }));
  const draw = (frame) => {
    const present = isLive() && player.position === player.end;
    view.draw(job, frame, present);
    own.draw(frame.index);
    write(badge, present ? (scene.live === "paused" ? "‖ Paused" : "● Live") : "Replay");
    root.dataset.live = present;
    catchUp.hidden = !isLive() || present;
    resume.hidden = !present || scene.live !== "paused";
    cancel.hidden = !present;
  };
  const arrange = (room) => {
    const hasButtons = isLive() && scene.buttons;
    // While the shape holds, the same tokens move and the same buttons stay under the pointer.
    const wanted = [room.width, room.height, hasButtons, lanesOf(job)?.map(({ name }) => name), ...job.workers].join();
    if (shape !== wanted) {
      [shape, view] = [wanted, new Room(job, room, hasButtons, send)];
      player.stage.replaceChildren(view.element);
    }
    view.floor.update(job);
  };
  const player = new Player(root, { title: model.get("_scene").title, arrange, draw, notice });
  player.tools.append(badge, catchUp, resume, cancel);
  player.stage.after(own.element);
  player.element.append(refusal);

  function load() {
    const following = scene ? player.position === player.end : null;
    scene = model.get("_scene");
    job = new Job(scene);
    write(refusal, scene.notice);
    own.load(scene.attributes);
    const position = following === null ? (scene.live ? Infinity : scene.position) : player.position;
    player.load(scene.steps, (following ?? isLive()) ? scene.steps.length - 1 : position);
  }

  load();
  model.on("change:_scene", load);
  return () => {
    player.close();
    model.off("change:_scene", load);
  };
}
