// The control room: the floor of a job, a timeline of its attempts, and buttons while it is live.

import { Attributes } from "./attributes.js";
import { button, colour, html, inkOn, label, set, svg, textWidth } from "./draw.js";
import { Floor, MAPREDUCE, ROW, WIDTH, room } from "./floor.js";
import { rect, refill, write } from "./floor_parts.js";
import { Job, clock } from "./floor_state.js";
import { Player } from "./player.js";

const COLUMNS = [[0, 112], [122, 592], [732, 128]];
const BUTTONS = 136; // the width that a worker's buttons take
const MOST_ROWS = 6; // more workers than this get small cards, unless they need buttons
const LANES = { x: 122, w: 738, h: 19, most: 12, attempts: 400 };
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
  constructor(lanes, top) {
    this.top = top + 24;
    this.height = 24 + lanes.length * LANES.h + 18;
    this.bars = svg("g");
    this.last = label(WIDTH, top + this.height - 8, "", { size: 11, anchor: "end", class: "mr-muted" });
    const lane = ({ name }, n) => {
      const y = this.top + n * LANES.h;
      const track = rect({ ...LANES, y, h: LANES.h - 2 }, "card", 2);
      return [track, label(0, y + 8, name, { size: 12, width: LANES.x - 8 })];
    };
    const key = "✗ lost or failed   = another attempt won   dashed: a backup";
    this.element = svg(
      "g",
      { class: "timeline" },
      label(0, top + 12, "Attempts", { bold: true }),
      label(WIDTH, top + 12, key, { size: 11.5, anchor: "end", class: "mr-muted key" }),
      label(LANES.x, top + this.height - 8, "0", { size: 11, class: "mr-muted" }),
      [lanes.map(lane), this.bars, this.last],
    );
  }

  draw(job, now) {
    const x = (time) => LANES.x + (LANES.w * time) / (job.end || 1);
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
  constructor(job, hasButtons, send) {
    const total = job.workers.length;
    const wide = hasButtons || total <= MOST_ROWS;
    const height = wide ? Math.max(total * ROW - 6, 176) : 310;
    const spare = hasButtons ? BUTTONS : 0;
    this.floor = new Floor(job, { words: MAPREDUCE, columns: COLUMNS, height, wide, spare });
    const lanes = lanesOf(job);
    this.timeline = lanes && new Timeline(lanes, this.floor.bottom + 6);
    this.height = this.floor.bottom + (this.timeline ? this.timeline.height + 6 : 2);
    this.panels = hasButtons ? job.workers.map((name, n) => this.#panel(name, n, send)) : [];
    const about = "The queue, the workers and their tasks";
    this.element = room(this.height, about, this.floor.element, this.timeline?.element);
    this.element.append(...this.panels);
  }

  // Real buttons, laid over the right end of a worker's card.
  #panel(worker, n, send) {
    const { x, y, w, h } = this.floor.cards[n].box;
    const buttons = Object.entries(ACTIONS).map(([action, [text, title]]) =>
      button(text, () => send({ action, worker }), { title, "aria-label": `${text} ${worker}` }),
    );
    const panel = html("div", { class: "room-buttons" }, buttons);
    const [across, down] = [(size) => `${(100 * size) / WIDTH}%`, (size) => `${(100 * size) / this.height}%`];
    const place = { left: across(x + w - BUTTONS), top: down(y + h / 2 - 27) };
    Object.assign(panel.style, place, { width: across(BUTTONS - 5), height: down(54) });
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

export function render({ model, root }) {
  let scene, job, view, shape;
  const isLive = () => Boolean(scene.live) && !model.offline;
  const send = (request) => model.send(request);
  const badge = html("span", { class: "room-badge" });
  const notice = html("div", { class: "mr-bad", "aria-live": "polite" });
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
  const player = new Player(root, { title: model.get("_scene").title, draw });
  player.tools.append(badge, catchUp, resume, cancel);
  player.stage.after(own.element);
  player.element.append(notice);

  function load() {
    const following = scene ? player.position === player.end : null;
    scene = model.get("_scene");
    job = new Job(scene);
    const hasButtons = isLive() && scene.buttons;
    // While the shape holds, the same tokens move and the same buttons stay under the pointer.
    const wanted = [hasButtons, lanesOf(job)?.map(({ name }) => name), ...job.workers].join();
    if (shape !== wanted) {
      [shape, view] = [wanted, new Room(job, hasButtons, send)];
      player.stage.replaceChildren(view.element);
    }
    view.floor.update(job);
    write(notice, scene.notice);
    own.load(scene.attributes);
    const position = following === null ? scene.position : player.position;
    player.load(scene.steps, (following ?? isLive()) ? scene.steps.length - 1 : position);
  }

  load();
  model.on("change:_scene", load);
  return () => {
    player.stop();
    model.off("change:_scene", load);
  };
}
