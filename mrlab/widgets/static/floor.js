// The floor of a job: a queue of tasks, workers with their disks, and reduce tasks past the barrier.
// The census and the control room draw this one picture, each in its own words.

import { colour, html, label, lerp, number, plural, set, svg, textWidth } from "./draw.js";
import { NARROW, sized, zoomFor } from "./fit.js";
import { Board, OUT, ReduceCard, TOKEN, Token, WorkerCard } from "./floor_parts.js";
import { centre, icon, pack, rect, refill, third, write } from "./floor_parts.js";
import { clock, count } from "./floor_state.js";

export const TOP = 72; // where the columns start, under their headings
export const ROW = 68; // a wide card and the gap below it
const MOST_CARDS = 20;
const MOST_REDUCE_CARDS = 8;
const MOST_TOKENS = 120;
const MOST_SENDERS = 16; // of the workers whose slips are seen to fly
const GAP = 6;
const KEY = 22; // the height of a line of the key, under the columns
const SMALL = { w: 96, h: 66 }; // the least that a worker's card and the gap after it take
const USUAL = { w: 860, h: 400 }; // a room that is larger in both directions is filled by zooming

export const MAPREDUCE = {
  icon: "machine",
  coordinator: "Coordinator",
  worker: (name) => name,
  task: (reduce, index) => `${reduce ? "reduce" : "map"}-${index}`,
  headings: ["Queue", "Workers", "Reduce tasks"],
  meters: ["Map tasks complete", "Reduce tasks complete"],
  busy: "Workers busy",
  disk: "disk",
  output: "map output",
  load: "pair",
  mapping: "mapping",
  thirds: ["copying", "sorting", "reducing"],
  states: { waiting: "waiting", again: "to run again", running: "running", complete: "complete" },
  crowd: { map: "mapping", reduce: "reducing", backup: "on a backup", idle: "idle", out: "down" },
  barrier: "at the barrier",
  key: ["a map task", "its output", "run again", "a backup", "a reduce task", "the barrier"],
  conditions: {
    dead: "✗ dead",
    silent: "? silent",
    frozen: "‖ frozen",
    slowed: "slowed",
    stalled: "? no answer",
    starting: "starting…",
  },
};

/** The size to draw at, in the picture's own units, and how much it is then enlarged. */
export function canvas(room) {
  const zoom = Math.max(zoomFor(room, USUAL.w, USUAL.h), Math.min(1, room.width / 480));
  const width = Math.min(Math.floor(room.width / zoom), 1100);
  return { width, height: room.height / zoom, zoom, narrow: width < NARROW };
}

/** The picture that a floor stands in. */
export function floorPicture({ width, zoom }, height, about, ...parts) {
  const picture = sized(svg("svg", { role: "img", "aria-label": about }, parts), width, height, zoom);
  return html("div", { class: "room", style: `--zoom: ${zoom}` }, picture);
}

/** The least height in which each of `total` workers can have a small card. */
export const heightForCards = (total, width) =>
  total > MOST_CARDS ? 0 : Math.ceil(total / Math.max(1, Math.floor((width + GAP) / SMALL.w))) * SMALL.h - GAP;

/** The height of the key, which takes two lines in a narrow picture. */
export const keyHeight = (width) => (width < 840 ? 2 : 1) * KEY;

export class Floor {
  #tokens = new Map();

  /** `columns` are the `[x, width]` of the queue, the workers and the reduce tasks. */
  constructor(job, { words, width, columns, height, key = true, wide = false, spare = 0, loads, time = clock }) {
    Object.assign(this, { job, words, width, time });
    const [queue, workers, reduces] = columns.map(([x, w]) => ({ x, y: TOP, w, h: height }));
    this.element = svg("g", { class: "floor" });
    this.#addHeader();
    const headings = words.headings.with(2, job.reduces ? words.headings[2] : "Output");
    const size = width < NARROW ? 12 : 13;
    [queue, workers, reduces].forEach(({ x }, n) => this.#add(label(x, TOP - 12, headings[n], { size, bold: true })));
    this.#addWorkers(workers, wide, spare);
    this.travels = Boolean(this.cards) && job.maps <= MOST_TOKENS;
    this.#addQueue(queue);
    this.#addReduces(reduces, loads);
    if (this.travels && key) this.#addKey(TOP + height + 6);
    this.bottom = TOP + height + (this.travels && key ? keyHeight(width) : 0);
    this.slips = this.#add(svg("g"));
    this.layer = this.#add(svg("g"));
  }

  #add(node) {
    this.element.append(node);
    return node;
  }

  #addHeader() {
    const { words, job, width } = this;
    const charted = width >= 820;
    this.#add(rect({ x: 0, y: 0, w: width, h: 46 }, "card"));
    this.#add(icon(words.icon, 8, 9, 1.75));
    this.#add(label(44, 12, words.coordinator, { size: 12, class: "mr-muted" }));
    this.clock = this.#add(label(44, 31, "", { size: charted ? 19 : 16, bold: true, class: "clock" }));
    this.meters = words.meters.slice(0, job.reduces ? 2 : 1).map((name, n) => {
      const box = charted ? { x: width - 496, w: 120 } : { x: width - 166, w: 50 };
      Object.assign(box, { y: 6 + n * 20, h: 14 });
      this.#add(label(box.x - 8, box.y + 7, name, { size: 12, anchor: "end" }));
      this.#add(rect(box, "track", 3));
      const text = this.#add(label(box.x + box.w + 8, box.y + 7, "", { size: 12, class: "tally" }));
      return { bar: this.#add(rect(box, "meter", 3)), full: box.w, text };
    });
    if (!charted) return;
    this.#add(rect({ x: width - 250, y: 20, w: 240, h: 22 }, "track", 0));
    this.chart = this.#add(svg("path", { class: "busy" }));
    this.busy = this.#add(label(width - 250, 11, "", { size: 12 }));
  }

  #addWorkers(box, wide, spare) {
    const { job, words } = this;
    const total = job.workers.length;
    if (!wide && !spare && (total > MOST_CARDS || heightForCards(total, box.w) > box.h)) {
      const shapes = { map: "square", reduce: "diamond", backup: "wedge", idle: "dot", out: "cross" };
      const kinds = Object.entries(shapes).map(([state, shape]) => [state, shape, words.crowd[state]]);
      this.crowd = new Board(box, total, kinds);
      return this.#add(this.crowd.element);
    }
    const deep = Math.floor((box.h + GAP) / SMALL.h);
    const across = wide || spare ? 1 : Math.min(Math.ceil(total / deep) || 1, Math.floor((box.w + GAP) / SMALL.w));
    const [w, h] = [(box.w + GAP) / across, (box.h + GAP) / Math.ceil(total / across)];
    this.cards = job.workers.map((name, n) => {
      const [x, y] = [box.x + (n % across) * w, box.y + Math.floor(n / across) * h];
      const about = { name, words, wide, spare, slow: job.slow.has(n), keeps: job.reduces > 0 };
      return new WorkerCard({ x, y, w: w - GAP, h: h - GAP }, about);
    });
    this.cards.forEach((card) => this.#add(card.element));
  }

  #taskBoard(box, total) {
    const shapes = { waiting: "square", again: "cross", running: "diamond", complete: "dot" };
    const kinds = Object.entries(shapes).map(([state, shape]) => [state, shape, this.words.states[state]]);
    const board = new Board(box, total, kinds);
    this.#add(board.element);
    return board;
  }

  #shelf(box) {
    const place = pack(this.job.maps, box, { aspect: 1.5, most: TOKEN.h + 6 });
    const spaced = ({ x, y, w, h }) => ({ x, y, w: w * 0.9, h: h * 0.85 });
    return (task) => spaced(place(task));
  }

  #addQueue(box) {
    if (!this.travels) return (this.mapBoard = this.#taskBoard(box, this.job.maps));
    this.home = this.#shelf({ ...box, h: box.h - 36 });
    for (let task = 0; task < this.job.maps; task++) {
      const place = this.home(task);
      const scale = Math.min(1, place.w / TOKEN.w);
      this.#add(rect({ ...place, w: (TOKEN.w - 2) * scale, h: (TOKEN.h - 2) * scale }, "ghost", 2));
    }
    const line = (up, name) => this.#add(label(box.x, box.y + box.h - up, "", { size: 12, class: name }));
    this.waiting = { waiting: line(25, "mr-muted"), again: line(8, "mr-bad") };
  }

  #addReduces(box, loads) {
    const { job, words } = this;
    if (!job.reduces) {
      this.written = this.#shelf(box);
      this.files = !this.travels && this.#add(label(box.x, box.y + 8, "", { size: 12 }));
      return;
    }
    const x = box.x - 9;
    this.barrier = this.#add(svg("path", { class: "barrier", d: `M${x} ${box.y}v${box.h}` }));
    if (job.reduces > MOST_REDUCE_CARDS || (box.h + GAP) / job.reduces < 36) {
      return (this.reduceBoard = this.#taskBoard(box, job.reduces));
    }
    const gap = job.reduces > 5 ? 3 : GAP;
    const h = Math.min(84, (box.h + gap) / job.reduces);
    this.desks = job.tasks.slice(job.maps).map(({ index }, n) => {
      const about = { name: words.task(true, index), index, words, load: loads && plural(loads[n], words.load) };
      return new ReduceCard({ ...box, y: box.y + n * h, h: h - gap }, about);
    });
    this.desks.forEach((desk) => this.#add(desk.element));
  }

  /** What the tokens and the barrier mean. */
  #addKey(y) {
    const looks = [{}, { "data-place": "disk" }, { "data-again": true }, { "data-backup": true }, {}];
    let x = 0;
    this.words.key.slice(0, this.job.reduces ? undefined : 4).forEach((meaning, n) => {
      const length = 31 + textWidth(meaning, { size: 12 });
      if (x + length > this.width) [x, y] = [0, y + KEY];
      const box = { x, y, w: 26, h: 16 };
      const sample = looks[n]
        ? Token.sample(box, n === 4, looks[n])
        : svg("path", { class: "barrier", d: `M${x + 22} ${y - 1}v18`, style: "stroke-dasharray: 5 1.5" });
      this.#add(sample);
      this.#add(label(x + 31, y + 8, meaning, { size: 12, class: "mr-muted" }));
      x += length + 14;
    });
  }

  /** Take a later version of the same job. */
  update(job) {
    this.job = job;
    this.history = null;
  }

  /** `phase` moves the slips in flight, which go once across as it grows by 1. */
  draw(now, phase) {
    const { job, words } = this;
    this.#drawHeader(now);
    const describe = (current, wide) => this.#describe(current, wide);
    this.cards?.forEach((card, n) => card.draw(now.workers[n], describe, this.travels));
    this.crowd?.draw(now.workers.map((worker) => this.#doing(worker)));
    this.mapBoard?.draw(now.maps.map((task) => task.state));
    this.reduceBoard?.draw(now.reduces.map((task) => task.state));
    for (const [state, text] of Object.entries(this.waiting ?? {})) {
      const total = count(now.maps, state);
      write(text, total || state === "waiting" ? `${total} ${words.states[state]}` : "");
    }
    const open = count(now.maps, "complete") === job.maps || !count(now.reduces, "waiting", "again", "running");
    if (this.barrier) set(this.barrier, { "data-open": open });
    if (this.files) write(this.files, plural(count(now.maps, "complete"), "file"));
    this.desks?.forEach((desk, n) => {
      const { state, current } = now.reduces[n];
      const resting = state === "complete" ? `✓ ${words.states.complete}` : open ? words.states[state] : words.barrier;
      desk.draw(now.reduces[n], current && state !== "complete" ? words.thirds[third(current.progress)] : resting);
    });
    this.#drawSlips(now, phase);
    if (this.cards) this.#drawTokens(now);
  }

  #drawHeader(now) {
    const { job, words } = this;
    write(this.clock, this.time(now.time, job.end));
    this.meters.forEach(({ bar, full, text }, n) => {
      const tasks = n ? now.reduces : now.maps;
      const complete = count(tasks, "complete");
      set(bar, { width: (full * complete) / (tasks.length || 1) });
      write(text, `${number(complete)} of ${number(tasks.length)}`);
    });
    if (!this.chart) return;
    const busy = now.workers.filter(({ running, condition }) => running.length && condition !== "silent");
    write(this.busy, `${words.busy}: ${number(busy.length)} of ${number(job.workers.length)}`);
    this.history ??= job.busy(240);
    const sofar = this.history.slice(0, Math.round((240 * now.time) / (job.end || 1)));
    const outline = sofar.map((total) => `V${42 - (22 * total) / (job.workers.length || 1)}h1`);
    set(this.chart, { d: `M${this.width - 250} 42${outline.join("")}V42z` });
  }

  #doing({ condition, running }) {
    if (OUT.includes(condition)) return "out";
    if (!running.length) return "idle";
    return running[0].attempt.backup ? "backup" : running[0].attempt.task < this.job.maps ? "map" : "reduce";
  }

  #name(task) {
    const { job, words } = this;
    const name = words.task(task >= job.maps, job.tasks[task].index);
    return job.shared ? `${name} of ${job.tasks[task].job}` : name;
  }

  #describe({ attempt, progress }, wide) {
    if (wide) return `${attempt.backup ? "backup of " : ""}${this.#name(attempt.task)}`;
    if (attempt.backup) return "backup";
    return attempt.task < this.job.maps ? this.words.mapping : this.words.thirds[third(progress)];
  }

  #drawSlips(now, phase) {
    const copying = now.reduces.flatMap(({ current }, n) => (current?.progress < 0.333 && current.progress > 0 ? [n] : []));
    const holders = copying.length ? now.workers.flatMap(({ disk }, n) => (disk.length ? [n] : [])) : [];
    const some = (list, most) => list.filter((_, n) => n % Math.ceil(list.length / most) === 0);
    const flights = some(holders, MOST_SENDERS).flatMap((from) => some(copying, 8).map((to) => [from, to]));
    refill(this.slips, flights.join(), () =>
      flights.map(([, to]) => {
        const slip = rect({ x: -5, y: -3, w: 10, h: 7 }, "slip", 1);
        slip.style.fill = colour(this.job.tasks[this.job.maps + to].index);
        return slip;
      }),
    );
    flights.forEach(([from, to], n) => {
      const start = centre(this.cards?.[from].disk ?? this.crowd.place(from));
      const target = this.desks?.[to].box ?? this.reduceBoard.place(to);
      const along = (phase + n * 0.618) % 1;
      const [x, y] = [lerp(start[0], target.x, along), lerp(start[1], centre(target)[1], along)];
      set(this.slips.children[n], { transform: `translate(${x} ${y})` });
    });
  }

  /** Where a task's token rests while nobody has it, if it is drawn at all. */
  #rest(task) {
    return task < this.job.maps ? this.home?.(task) : this.desks?.[task - this.job.maps].home;
  }

  #drawTokens(now) {
    const { job } = this;
    const wanted = new Map();
    const want = (key, task, box, place, more) => {
      const again = Boolean(now.tasks[task].retried);
      if (box) wanted.set(key, { task, box, marks: { "data-place": place, "data-again": again, "data-backup": false, ...more } });
    };
    now.tasks.forEach(({ state }, task) => {
      const done = state === "complete";
      const box = done && task < job.maps && this.travels && this.written ? this.written(task) : this.#rest(task);
      want(task, task, box, done ? "output" : "queue");
    });
    now.workers.forEach(({ running, disk }, n) => {
      const [card, name] = [this.cards[n], job.workers[n]];
      const drawer = { x: card.disk.x + 2, y: card.disk.y + 1.5, w: card.disk.w - 3, h: card.disk.h - 2 };
      const place = this.travels && pack(disk.length, drawer, { aspect: 1.7, most: TOKEN.h + 1 });
      // Under a student's coordinator, two disks may hold the same task's output.
      const key = (task) => (wanted.get(task)?.marks["data-place"].startsWith("disk") ? `${task}@${n}` : task);
      if (place) disk.forEach((task, i) => want(key(task), task, place(i), `disk ${name}`));
      running.forEach(({ attempt: { task, backup }, second }, i) => {
        const more = { "data-backup": Boolean(backup) };
        want(second || now.tasks[task].state === "complete" ? `${task}+${n}` : task, task, card.slot(i, running.length).token, `hand ${name}`, more);
      });
    });
    for (const [key, token] of this.#tokens) {
      if (!wanted.has(key) && this.#tokens.delete(key)) token.element.remove();
    }
    for (const [key, { task, box, marks }] of wanted) {
      if (!this.#tokens.has(key)) {
        const about = { task, index: job.tasks[task].index, reduce: task >= job.maps, title: this.#name(task) };
        this.#tokens.set(key, new Token(about, box));
        this.layer.append(this.#tokens.get(key).element);
      }
      this.#tokens.get(key).move(box, marks);
    }
  }
}
