// The census: the floor of a job in an office's words, with the totals and the settings.

import { button, clamp, colour, html, inkOn, label, lerp, number, plural, set, svg } from "./draw.js";
import { Floor, MAPREDUCE, TOP, canvas, floorPicture, heightForCards, keyHeight } from "./floor.js";
import { rect, write } from "./floor_parts.js";
import { Job, clock } from "./floor_state.js";
import { Player } from "./player.js";

const TOTALS = { w: 174, row: 32, strip: 54 }; // in a narrow picture they are a strip under the floor
const HEIGHTS = [162, 310]; // the least and the most for the columns

const OFFICE = {
  icon: "person",
  coordinator: "Supervisor",
  worker: (name) => name.replace("worker-", "Clerk "),
  task: (desk, index) => `${desk ? "Desk" : "Stack"} ${index}`,
  headings: ["Stacks", "Clerks and their drawers", "Sorting desks"],
  meters: ["Stacks read", "Desks finished"],
  busy: "Clerks at work",
  output: "stack",
  load: "slip",
  mapping: "reading",
  thirds: ["collecting", "sorting", "adding"],
  states: { waiting: "waiting", again: "to redo", running: "started", complete: "done" },
  crowd: { map: "reading", reduce: "at a desk", backup: "as backups", idle: "idle", out: "home sick" },
  barrier: "not open yet",
  key: ["a stack", "its slips", "read again", "a backup's copy", "a desk's work", "wait for every stack"],
  conditions: { dead: "✗ home sick", silent: "? missing" },
};
const WORDS = [
  { ...OFFICE, title: "The national census", totals: "People, by city", pale: "Pale: still in drawers" },
  {
    ...MAPREDUCE,
    headings: ["Input splits", "Workers and their disks", "Reduce tasks"],
    title: "The census as a MapReduce job",
    totals: "Output",
    pale: "Pale: still on disks",
  },
];

const percent = (share) => `${number(Math.round(share * 1000) / 10)}%`;
const SHARES = [0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5];
// Each setting's two names, the stops of its slider, and how its value is written.
const SETTINGS = {
  clerks: [["Clerks", "Workers"], [3, 4, 6, 8, 12, 16, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000, 10000], number],
  stack: [["Forms in a stack", "Records in a split"], [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 25000, 100000], number],
  desks: [["Desks", "Reduce tasks"], [1, 2, 3, 4, 6, 8, 12, 20, 50, 100, 300, 1000], number],
  uneven: [["Uneven speeds", "Uneven speeds"], [0, 0.1, 0.2, 0.4, 0.7, 1], percent],
  slow: [["Very slow clerks", "Stragglers"], SHARES, percent],
  sick: [["Clerks who fall sick", "Workers that fail"], SHARES, percent],
  spoiled: [["Spoiled forms", "Bad records"], SHARES, percent],
  backups: [["Backup clerks", "Backup tasks"], null, (on) => (on ? "on" : "off")],
};

const hours = (seconds) => clock(seconds, Infinity);

class Totals {
  /** As many of the largest cities as fit in `box`: one above another, or `abreast`. */
  constructor(scene, words, box, abreast) {
    const count = abreast ? Math.floor(box.w / 160) : Math.floor((box.h - 32) / TOTALS.row);
    const cities = scene.cities.slice(0, count);
    const w = abreast ? box.w / count - 4 : box.w;
    Object.assign(this, { scene, words, longest: w - 90 });
    this.rows = cities.map(({ city, desk, total }, n) => {
      const [x, y] = abreast ? [box.x + n * (w + 4), box.y] : [box.x, box.y + n * TOTALS.row];
      const chip = rect({ x, y: y + 1, w: 25, h: 17 }, "", 8);
      const digits = label(x + 12.5, y + 9.5, String(desk), { size: 11, anchor: "middle", bold: true });
      const bar = rect({ x: x + 30, y: y + 20, w: 0, h: 7 }, "people", 2);
      [chip.style.fill, bar.style.fill, digits.style.fill] = [colour(desk), colour(desk), inkOn(desk)];
      const figure = label(x + 35 + (this.longest * total) / cities[0].total, y + 24, "", { size: 12, bold: true, class: "figure" });
      const name = label(x + 30, y + 9, city, { size: 12, width: w - 30 });
      return { bar, figure, element: svg("g", { "data-city": city }, chip, digits, name, bar, figure) };
    });
    const others = scene.moreCities + scene.cities.length - cities.length;
    const more = others ? `and ${plural(others, "more city", "more cities")}` : "";
    const [heading, muted] = [{ size: abreast ? 12 : 13, bold: true }, { size: 12, class: "mr-muted" }];
    const bottom = box.y + box.h;
    this.note = abreast ? label(box.w, box.y - 9, "", { ...muted, anchor: "end" }) : label(box.x, bottom - 8, "", muted);
    const rest = abreast ? label(w, box.y - 9, more, muted) : label(box.x, bottom - 24, more, muted);
    this.element = svg("g", {}, label(box.x, box.y - (abreast ? 9 : 12), words.totals, heading), rest, this.note);
    this.element.append(...this.rows.map((each) => each.element));
  }

  draw(now, { index, progress }) {
    const { cities, steps, setAside } = this.scene;
    const [before, after] = [steps[Math.max(0, index - 1)].inDrawers, steps[index].inDrawers];
    this.rows.forEach(({ bar, figure }, n) => {
      const { desk, total } = cities[n];
      const final = now.reduces[desk].state === "complete";
      const people = final ? total : lerp(before[n], after[n], progress);
      set(bar, { width: (this.longest * people) / cities[0].total, opacity: final ? 1 : 0.4 });
      write(figure, final ? number(total) : "");
    });
    const over = now.reduces.every((desk) => desk.state === "complete");
    write(this.note, !over ? this.words.pale : setAside ? `${plural(setAside, "form")} left out` : "");
  }
}

function control(key, value, wording, scene, change) {
  const [names, stops, written] = SETTINGS[key];
  const input = html("input", { "aria-label": names[wording], "data-setting": key });
  const shown = html("b", {}, written(value));
  let chosen = () => input.checked;
  if (stops) {
    const allowed = key === "stack" ? stops.filter((size) => size >= scene.smallestStack) : stops;
    const values = [...new Set([...allowed, value])].sort((a, b) => a - b);
    set(input, { type: "range", min: 0, max: values.length - 1, value: values.indexOf(value) });
    chosen = () => values[input.value];
  } else set(input, { type: "checkbox", checked: value && "" });
  const tell = () => {
    shown.textContent = written(chosen());
    if (stops) set(input, { "aria-valuetext": shown.textContent });
  };
  tell();
  set(input, { oninput: tell, onchange: () => change(key, chosen()) });
  return html("label", { class: "census-setting" }, html("span", {}, names[wording]), shown, input);
}

/** The last few finishing times, each with what was changed to get it. */
function tries(scene, wording) {
  const longest = Math.max(...scene.tries.map((each) => each.seconds));
  return scene.tries.slice(-4).map((each) => {
    const before = scene.tries[scene.tries.indexOf(each) - 1]?.settings;
    const changed = Object.keys(SETTINGS).filter((key) => (before ? before[key] !== each.settings[key] : key === "clerks"));
    const what = changed.map((key) => `${SETTINGS[key][0][wording]}: ${SETTINGS[key][2](each.settings[key])}`);
    const bar = html("i", { style: `width: ${(100 * each.seconds) / longest}%` });
    return html("div", { class: "census-try" }, html("b", {}, hours(each.seconds)), bar, html("span", {}, what.join(", ")));
  });
}

export function render({ model, root, notice }) {
  let scene = model.get("_scene");
  let wording = 0; // of every pair of texts, 0 is the office's and 1 is MapReduce's
  let job, floor, totals;
  let [pending, asked] = [{}, false];
  const draw = (frame) => {
    const now = job.at(frame);
    floor.draw(now, frame.position * 2);
    totals.draw(now, frame);
  };
  const arrange = (room) => {
    const [words, size] = [WORDS[wording], canvas(room)];
    const { width, narrow } = size;
    const [stacks, desks, end] = narrow ? [92, 108, width] : [112, 112, width - TOTALS.w - 16];
    const columns = [[0, stacks], [stacks + 6, end - stacks - desks - 22], [end - desks, desks]];
    const free = size.height - TOP - 2 - (narrow ? TOTALS.strip : 0);
    const least = clamp(heightForCards(job.workers.length, columns[1][1]), HEIGHTS[0], Math.max(free, 258));
    const key = least + keyHeight(width) <= free;
    const height = Math.floor(clamp(free - key * keyHeight(width), least, Math.max(least, HEIGHTS[1])));
    floor = new Floor(job, { words, width, columns, height, key, loads: scene.loads, time: hours });
    const box = narrow ? { x: 0, y: floor.bottom + 22, w: width, h: 32 } : { x: end + 16, y: TOP, w: TOTALS.w, h: height };
    totals = new Totals(scene, words, box, narrow);
    const whole = floor.bottom + 2 + (narrow ? TOTALS.strip : 0);
    player.stage.replaceChildren(floorPicture(size, whole, words.headings.join(", "), totals.element, floor.element));
  };
  const player = new Player(root, { title: "The national census", arrange, draw, notice });
  const result = html("span", { class: "census-result", "aria-live": "polite" });
  const relabel = button("MapReduce terms", () => {
    wording = 1 - wording;
    build();
  });
  const settings = html("div", { class: "census-settings", role: "group", "aria-label": "Settings" });
  const history = html("div", { class: "census-tries", role: "group", "aria-label": "Finishing times" });
  const refusal = html("div", { class: "mr-notice mr-bad", "aria-live": "polite" });
  player.tools.append(result, relabel);
  if (!model.offline) player.element.append(refusal, settings, history);

  // One question at a time: changes made while Python is counting go together in the next.
  function ask() {
    asked = Object.keys(pending).length > 0;
    if (!asked) return;
    model.send({ settings: pending });
    pending = {};
    write(result, "Counting…");
  }

  function change(key, value) {
    pending[key] = value;
    if (!asked) ask();
  }

  function build(position) {
    const words = WORDS[wording];
    job = new Job(scene);
    write(player.title, words.title);
    write(result, `Finishing time: ${hours(scene.tries.at(-1).seconds)}`);
    write(refusal, scene.refusal ?? "");
    set(relabel, { "aria-pressed": String(wording === 1) });
    const focused = settings.querySelector(":focus")?.dataset.setting;
    const values = scene.tries.at(-1).settings;
    settings.replaceChildren(...Object.keys(SETTINGS).map((key) => control(key, values[key], wording, scene, change)));
    settings.querySelector(`[data-setting="${focused}"]`)?.focus({ preventScroll: true });
    history.replaceChildren(...(scene.tries.length > 1 ? tries(scene, wording) : []));
    const told = (step) => ({ ...step, caption: step.captions[wording], chapter: step.chapters?.[wording] });
    player.load(scene.steps.map(told), position);
    root.dataset.edition = scene.edition;
  }

  function answered() {
    ask();
    if (asked) return;
    scene = model.get("_scene");
    player.stop();
    build(0);
    if (!scene.refusal) player.play();
  }

  build(0);
  model.on("change:_scene", answered);
  return () => {
    player.close();
    model.off("change:_scene", answered);
  };
}
