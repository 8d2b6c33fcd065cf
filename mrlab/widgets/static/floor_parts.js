// The parts of the floor: cards for workers and reduce tasks, and boards for crowds of them.

import { clamp, colour, fit, inkOn, label, number, plural, set, svg, textWidth } from "./draw.js";

export const TOKEN = { w: 32, h: 20 };
const FIGURES = {
  person: "M8 0a3.6 3.6 0 1 0 0 7.2A3.6 3.6 0 0 0 8 0zM1 16c0-5 3-7.4 7-7.4S15 11 15 16z",
  machine: "M1 1h14v6H1zM1 9h14v6H1zM3 3v2h2V3zM3 11v2h2v-2z",
};
export const OUT = ["dead", "silent", "frozen", "starting"];

export const rect = ({ x, y, w, h }, name, rx = 6) =>
  svg("rect", { class: name, x, y, width: Math.max(0, w), height: h, rx });
export const icon = (name, x, y, scale = 1) =>
  svg("path", { class: "icon", d: FIGURES[name], transform: `translate(${x} ${y}) scale(${scale})` });
export const centre = ({ x, y, w, h }) => [x + w / 2, y + h / 2];
export const third = (progress) => (progress < 0.333 ? 0 : progress < 0.667 ? 1 : 2);

export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Redraw a group only when what it shows has changed. */
export function refill(group, key, children) {
  if (group.shows === key) return;
  group.shows = key;
  group.replaceChildren(...children().filter(Boolean));
}

/** The places of `count` things of one shape, as big as will fit in `box`, up to `most` high. */
export function pack(count, box, { aspect = 1, most = Infinity } = {}) {
  let [columns, h] = [1, 0];
  for (let across = 1; across <= count && box.w / across / aspect > h; across++) {
    const height = Math.min(box.w / across / aspect, box.h / Math.ceil(count / across), most);
    if (height >= h) [columns, h] = [across, height];
  }
  const w = h * aspect;
  return (n) => ({ x: box.x + (n % columns) * w, y: box.y + Math.floor(n / columns) * h, w, h });
}

export class WorkerCard {
  /** A `wide` card is one row. Any card may have `spare` room at its right, for buttons. */
  constructor(box, { name, words, wide, spare, slow, keeps }) {
    const { x, y, w, h } = box;
    const left = wide ? x + 128 : x + 6;
    const inner = x + w - 6 - spare - left;
    const top = wide ? y + 8 : y + (h < 64 ? 20 : 24);
    const under = top + TOKEN.h + (h < 64 ? 2 : 5);
    const tag = wide && keeps ? 34 : 0;
    Object.assign(this, { box, words, wide, slow });
    this.workArea = { x: left, y: top, w: inner, h: TOKEN.h };
    this.disk = { x: left + tag, y: under, w: inner - tag, h: y + h - under - (h < 64 ? 3 : 6) };
    this.note = wide
      ? label(x + 10, y + 42, "", { size: 12, class: "note" })
      : label(x + w - 6 - spare, top - 11, "", { size: 11, anchor: "end", class: "note" });
    this.work = svg("g");
    this.held = label(this.disk.x + 5, centre(this.disk)[1], "", { size: 11, class: "mr-muted" });
    const [nameY, size] = wide ? [y + 19, 14] : [top - 11, 12];
    this.element = svg(
      "g",
      { class: "worker", "data-worker": name },
      rect(box, "card"),
      icon(words.icon, x + (wide ? 10 : 6), nameY - size / 2 - 1, (size + 1) / 16),
      label(x + (wide ? 31 : 22), nameY, words.worker(name), { size, bold: true, width: wide ? 92 : w - 26 }),
      keeps && rect(this.disk, "disk", 3),
      tag > 0 && label(left, centre(this.disk)[1], words.disk, { size: 12, class: "mr-muted" }),
      [this.note, this.work, this.held],
    );
  }

  /** Where the `n`th of `count` running tasks goes: its token, and its bar beside that. */
  slot(n, count) {
    const { x, y, w, h } = this.workArea;
    const [left, each] = [x + (n * w) / count, w / count - (count > 1 ? 2 : 0)];
    const token = { x: left, y, w: Math.min(TOKEN.w, each), h };
    return { token, bar: { x: left + token.w + 4, y, w: each - token.w - 4, h } };
  }

  draw({ condition, running, disk }, describe, tokensOnDisk) {
    const { words, wide } = this;
    const said = words.conditions[condition];
    const slow = this.slow && (wide || this.workArea.w > 125) ? "slow" : "";
    set(this.element, { "data-condition": condition, "data-out": OUT.includes(condition) });
    write(this.note, wide ? said || slow : slow);
    write(this.held, tokensOnDisk || !disk.length ? "" : plural(disk.length, words.output));
    // A small card has room for one word.
    const urgent = !wide && (said || (this.slow && !slow && "slow"));
    const texts = running.map((current) => urgent || describe(current, wide));
    refill(this.work, [said, ...texts, ...running.map((current) => current.attempt.task)].join(), () => {
      const [x, y] = [this.workArea.x + 2, centre(this.workArea)[1]];
      const idle = label(x, y, said && !wide ? said : "idle", { size: this.box.w < 110 ? 11 : 12, class: said ? "note" : "mr-muted" });
      if (!running.length) return [!(wide && OUT.includes(condition)) && idle];
      return running.map((current, n) => {
        const { bar } = this.slot(n, running.length);
        const [size, inset] = wide ? [12, 5] : [11, 2];
        const words = bar.w > 34 && label(bar.x + inset, y, texts[n], { size, width: bar.w - inset + 4 * (running.length === 1) });
        return svg("g", {}, rect(bar, "track", 3), rect(bar, "bar", 3), words);
      });
    });
    running.forEach(({ progress }, n) => {
      const [track, bar] = this.work.children[n].children;
      set(bar, { width: track.getAttribute("width") * progress });
    });
  }
}

export class ReduceCard {
  constructor(box, { name, index, load, words }) {
    const { x, y, w, h } = box;
    const roomy = h >= 62;
    Object.assign(this, { box, words });
    this.home = { x: x + w - TOKEN.w - 5, y: y + (h < 44 ? 2 : 5), ...TOKEN };
    this.status = label(x + 11, y + (h < 44 ? 25 : 34), "", { size: 11.5 });
    this.bar = rect({ x: x + 11, y: y + h - (h < 44 ? 3 : 8), w: 0, h: h < 44 ? 2 : 4 }, "", 1);
    this.bar.style.fill = colour(index);
    const stripe = rect({ x, y, w: 5, h }, "", 2);
    stripe.style.fill = colour(index);
    this.element = svg(
      "g",
      { class: "reduce", "data-reduce": index },
      [rect(box, "card"), stripe, this.status, this.bar],
      label(x + 11, y + (h < 44 ? 10 : 15), name, { size: 12, bold: true, width: w - TOKEN.w - 16 }),
      roomy && load && label(x + 11, y + 50, load, { size: 11.5, class: "mr-muted" }),
    );
  }

  draw({ state, current }, status) {
    const progress = state === "complete" ? 1 : (current?.progress ?? 0);
    set(this.element, { "data-state": state });
    write(this.status, fit(status, this.box.w - 14, { size: 11.5 }));
    set(this.bar, { width: (this.box.w - 18) * progress });
  }
}

const SHAPES = {
  dot: (x, y, s) => `M${x + s * 0.32} ${y + s * 0.32}h${s * 0.26}v${s * 0.26}h${-s * 0.26}z`,
  square: (x, y, s) => `M${x} ${y}h${s * 0.86}v${s * 0.86}h${-s * 0.86}z`,
  diamond: (x, y, s) => `M${x + s / 2.2} ${y}l${s / 2.1} ${s / 2.1}l${-s / 2.1} ${s / 2.1}l${-s / 2.1} ${-s / 2.1}z`,
  wedge: (x, y, s) => `M${x + s * 0.43} ${y}l${s * 0.47} ${s * 0.86}h${-s * 0.94}z`,
  cross: (x, y, s) => {
    const [a, b] = [s * 0.86, s * 0.2];
    return `M${x} ${y}h${b}l${a - b} ${a}h${-b}zM${x + a - b} ${y}h${b}l${b - a} ${a}h${-b}z`;
  },
};

/** Too many things for a card each: a mark for each one, over a key that counts them. */
export class Board {
  /** `kinds` are `[state, shape, name]`. */
  constructor(box, count, kinds) {
    const across = Math.max(1, Math.min(3, Math.floor(box.w / 130)));
    const key = Math.ceil(kinds.length / across) * 17;
    this.place = pack(count, { ...box, h: box.h - key - 6 }, { most: 30 });
    this.marks = kinds.map(([state, shape, name], n) => {
      const x = box.x + ((n % across) * box.w) / across;
      const y = box.y + box.h - key + Math.floor(n / across) * 17 + 8;
      const sample = svg("path", { class: `mark ${state}`, d: SHAPES[shape](x, y - 5, 12) });
      const [path, text] = [svg("path", { class: `mark ${state}` }), label(x + 16, y, "", { size: 12 })];
      return { state, shape, name, sample, path, text: set(text, { "data-count": state }) };
    });
    this.element = svg("g", { class: "board" }, this.marks.map((m) => [m.path, m.sample, m.text]));
  }

  draw(states) {
    for (const mark of this.marks) {
      const found = [];
      states.forEach((state, n) => state === mark.state && found.push(n));
      if (mark.found?.length === found.length && found.every((n, i) => n === mark.found[i])) continue;
      mark.found = found;
      mark.drawn ??= [];
      const shape = (n) => {
        const { x, y, h } = this.place(n);
        return SHAPES[mark.shape](x, y, h).replace(/(\.\d\d)\d+/g, "$1");
      };
      set(mark.path, { d: found.map((n) => (mark.drawn[n] ??= shape(n))).join("") });
      write(mark.text, `${number(found.length)} ${mark.name}`);
    }
  }
}

/** A task that can be followed by eye. Moved by a CSS transition, so it is seen to travel. */
export class Token {
  constructor({ task, index, reduce, title }, start) {
    const face = rect({ x: 0, y: 0, w: TOKEN.w - 2, h: TOKEN.h - 2 }, "face", reduce ? 9 : 2);
    const text = label(TOKEN.w / 2 - 1, TOKEN.h / 2 - 1, String(index), { size: 12, anchor: "middle", bold: true });
    Object.assign(this, { text, digits: textWidth(String(index), { size: 11, bold: true }) });
    if (reduce) [face.style.fill, text.style.fill] = [colour(index), inkOn(index)];
    const under = !reduce && rect({ x: 2, y: 2, w: TOKEN.w - 2, h: TOKEN.h - 2 }, "under", 2);
    const corner = svg("path", { class: "corner", d: `M${TOKEN.w - 10} 0h8v8z` });
    this.element = svg("g", { class: "token", "data-task": task }, under, face, !reduce && corner, text);
    this.element.append(svg("title", {}, title));
    this.move(start, {});
  }

  /** A blank one, for the key. */
  static sample(box, reduce, attributes) {
    const { element } = new Token({ index: 0, reduce }, box);
    element.querySelectorAll("text, title").forEach((node) => node.remove());
    return set(element, attributes);
  }

  move({ x, y, w, h }, attributes) {
    const scale = clamp(Math.min(w / TOKEN.w, h / TOKEN.h));
    const key = [x, y, scale, ...Object.values(attributes)].join();
    if (this.key === key) return;
    this.key = key;
    this.element.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    // The number does not shrink past reading. If it does not fit then, it is left out.
    set(this.text, { "font-size": Math.max(12, 11.1 / scale) });
    set(this.element, { ...attributes, "data-tiny": scale < 0.6 || this.digits > (TOKEN.w - 3) * scale });
  }
}
