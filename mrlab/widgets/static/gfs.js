// Stacks and moves the pieces of SVG that gfs/widget.py draws, and sends it the student's actions.

import { Attributes } from "./attributes.js";
import { button, clamp, ease, field, html, lerp, select, set, svg } from "./draw.js";
import { sized, zoomFor } from "./fit.js";
import { Player } from "./player.js";

const ARRIVAL = 0.45; // how far into a step its message lands, and the state changes
const SCROLLED = 0.2; // how far into a step the chart has made room for it
const ROWS = [2, 10]; // the fewest and the most messages on show
const LEAST_ZOOM = 11 / 11.5; // the smallest text is 11.5 high

class Picture {
  constructor(scene, room) {
    const which = room.width >= scene.sheets[0].width * LEAST_ZOOM ? 0 : 1;
    const { width, row, top, rowsTop, bottomHeight, lanes } = (this.sheet = scene.sheets[which]);
    const fixed = rowsTop - top + 4 + bottomHeight;
    const zoom = zoomFor(room, width, fixed + 5 * row);
    this.count = clamp(Math.floor((room.height / zoom - fixed) / row), ...ROWS);
    const bottom = rowsTop + this.count * row + 4;
    this.scene = scene;
    this.steps = scene.steps.map((step) => ({ ...step, ...step.drawn[which] }));
    this.top = svg("g");
    this.rows = svg("g");
    this.bottom = svg("g", { transform: `translate(0 ${bottom})` });
    this.highlight = svg("rect", { class: "highlight", width, height: row, rx: 5 });
    const lifelines = svg("path", { class: "lifeline", d: lanes.map((x) => `M${x} ${rowsTop - 4}V${bottom - 2}`).join("") });
    const parts = svg("g", { transform: `translate(0 ${-top})` }, this.highlight, lifelines, this.rows, this.top, this.bottom);
    const name = { role: "img", "aria-label": "Messages between machines, and each replica's bytes" };
    this.element = sized(svg("svg", { class: "gfs", ...name }, parts), width, bottom + bottomHeight - top, zoom);
  }

  draw({ index, progress }) {
    const { steps } = this;
    const travelled = clamp(progress / ARRIVAL);
    const [before, step] = [steps[Math.max(index - 1, 0)], steps[index]];
    const state = travelled < 1 ? before : step;
    // The first piece at the top is the strip of seven steps, which does not wait for the arrival.
    this.#fill(this.top, [step.top[0], ...state.top.slice(1)]);
    this.#fill(this.bottom, state.bottom);
    this.#scroll(index, progress);
    this.#fly(this.rows.lastChild, ease(travelled));
    this.#countDown(lerp(before.time, step.time, travelled));
  }

  // The pieces come from Python, which has escaped every name and byte in them.
  #fill(group, numbers) {
    if (group.dataset.pieces === numbers.join()) return;
    group.dataset.pieces = numbers.join();
    group.innerHTML = numbers.map((number) => this.scene.pieces[number]).join("");
  }

  #scroll(index, progress) {
    const { row, rowsTop } = this.sheet;
    const first = Math.max(0, index + 1 - this.count);
    const lag = first > 0 ? 1 - ease(clamp(progress / SCROLLED)) : 0;
    const y = (n) => rowsTop + (n + lag) * row;
    this.#fill(this.rows, this.steps.slice(first, index + 1).map((step) => step.row));
    [...this.rows.children].forEach((node, n) => set(node, { transform: `translate(0 ${y(n)})` }));
    const entering = { opacity: clamp(1 - 4 * lag) };
    set(this.rows.lastChild, entering);
    set(this.highlight, { y: y(index - first) + 1, ...entering });
  }

  #fly(row, travelled) {
    const arrow = row.querySelector(".arrow");
    if (!arrow) return;
    const shaft = arrow.querySelector(".shaft");
    shaft.dataset.end ??= shaft.getAttribute("x2");
    const [start, end] = [Number(shaft.getAttribute("x1")), Number(shaft.dataset.end)];
    const x = lerp(start, end, travelled);
    set(shaft, { x2: x });
    set(arrow.querySelector(".tip"), { transform: `translate(${x - end} 0)` });
  }

  #countDown(now) {
    for (const timer of this.top.querySelectorAll(".timer")) {
      const [track, bar, words] = timer.children;
      const left = Math.max(0, timer.dataset.expires - now);
      set(bar, { width: track.getAttribute("width") * clamp(left / this.scene.lease) });
      words.textContent = `${timer.dataset.noun}${left.toFixed(0)} s`;
    }
  }
}

class Controls {
  constructor(record, send) {
    const ask = (action) => {
      const [client, server] = [this.client.value, this.server.value];
      send({ action, client, server, data: this.data.value, offset: Number(this.offset.value) });
    };
    const action = (text, name, title) => button(text, () => ask(name), { title });
    const group = (...controls) => html("div", { class: "gfs-group" }, controls);
    this.client = html("select");
    this.server = select([], null, () => this.showState(this.down));
    this.data = html("input", { type: "text", value: "X".repeat(record), class: "mr-mono" });
    this.offset = html("input", { type: "number", min: 0, value: 0 });
    this.power = button("Crash", () => ask(this.power.textContent.toLowerCase()));
    this.undo = action("Undo", "undo", "Go back to the history before your last action");
    this.notice = html("div", { class: "mr-notice gfs-notice", "aria-live": "polite" });
    this.element = html(
      "div",
      { class: "gfs-controls", role: "group", "aria-label": "Change history" },
      group(field("Client", this.client), field("Bytes", this.data), action("Append", "append")),
      group(action("Write", "write"), field("at offset", this.offset), action("Read", "read")),
      group(
        field("Server", this.server),
        this.power,
        action("Cut off", "isolate", "It keeps running, but no message gets in or out"),
        action("Heal", "heal", "Fix the network, and cancel the faults that have not happened yet"),
      ),
      group(
        action("Drop next message", "drop"),
        action("Let the lease run out", "expire"),
        action("Run on", "run", "Let time pass until all calls and repairs have ended"),
        this.undo,
      ),
    );
  }

  update({ controls, notice, refused }) {
    for (const [list, names] of [[this.client, controls.clients], [this.server, controls.servers]]) {
      const place = clamp(list.selectedIndex, 0, names.length - 1);
      list.replaceChildren(...names.map((name) => html("option", {}, name)));
      list.selectedIndex = place;
    }
    if (!controls.undo && this.undo.matches(":focus")) this.undo.previousSibling.focus();
    this.undo.disabled = !controls.undo;
    this.notice.textContent = notice;
    this.notice.classList.toggle("mr-bad", refused);
  }

  showState(down) {
    this.down = down;
    const name = down.includes(this.server.value) ? "Restart" : "Crash";
    if (this.power.textContent !== name) this.power.textContent = name;
    set(this.power, { "aria-label": `${name} server` });
  }
}

export function render({ model, root, notice }) {
  let scene = model.get("_scene");
  let picture;
  let moment; // the last one whose message has landed, which is where an action takes effect
  const send = (request) => {
    player.stop();
    model.send({ ...request, moment });
  };
  const controls = scene.controls && !model.offline && new Controls(scene.controls.record, send);
  const own = new Attributes();
  const draw = (frame) => {
    moment = frame.progress < ARRIVAL ? frame.index - 1 : frame.index;
    picture.draw(frame);
    own.draw(frame.index);
    if (controls) controls.showState(scene.steps[moment].down);
  };
  const arrange = (room) => {
    picture = new Picture(scene, room);
    player.stage.replaceChildren(picture.element);
  };
  const player = new Player(root, { title: scene.title, arrange, draw, notice });
  const story = html("div", { class: "gfs-story mr-muted" });
  player.tools.replaceWith(story);
  player.stage.after(own.element);
  if (controls) player.element.append(controls.notice, controls.element);

  function load() {
    scene = model.get("_scene");
    story.textContent = scene.story || (controls ? "The buttons act at the moment on show." : "");
    own.load(scene.attributes);
    player.stop();
    if (controls) controls.update(scene);
    player.load(scene.steps, scene.position);
    root.dataset.edition = scene.edition;
    if (controls && scene.play && scene.position < player.end) player.play();
  }

  load();
  model.on("change:_scene", load);
  return () => {
    player.close();
    model.off("change:_scene", load);
  };
}
