// Plays the sprites that shuffle/film.py has given tracks, and lights up the key that is followed.

import { clamp, colour, ease, field, html, lerp, select, set, svg } from "./draw.js";
import { sized, zoomFor } from "./fit.js";
import { Player } from "./player.js";
import { Sky } from "./sky.js";

const CROSSING = 0.3; // the part of the shuffle that one dot spends on its way
const GOLDEN = 0.618034; // its multiples spread evenly, and look random
const NOBODY = -1;
const LEAST_ZOOM = 0.92; // at which the letters are 11 high
const PAN = 0.15; // the part of a step in which the view moves to where it happens

/**
 * The `[x, y, opacity, scale]` on a track of `[time, x, y, opacity, scale]`. Whatever goes from
 * before `left` to beyond `right` climbs or falls only between them, and so keeps off other panels.
 */
function poseAt(track, time, [left, right]) {
  const next = track.findIndex((pose) => pose[0] > time);
  if (next < 1) return track.at(next).slice(1);
  const [from, to] = [track[next - 1], track[next]];
  const part = ease((time - from[0]) / (to[0] - from[0]));
  const pose = [1, 2, 3, 4].map((n) => lerp(from[n], to[n], part));
  if (from[1] <= left && to[1] >= right) {
    pose[1] = lerp(from[2], to[2], ease(clamp((pose[0] - left) / (right - left))));
  }
  return pose;
}

class Sprite {
  constructor(plan, { cardHeight, channel }) {
    Object.assign(this, plan, { height: cardHeight });
    this.turn = [channel[0] - plan.width, channel[1]]; // while any of it is in the channel
    const shapes = plan.shapes.map(([tag, attributes, text]) => svg(tag, attributes, text));
    const marks = { "data-kind": plan.kind, "data-key": plan.groups[0] };
    this.element = svg("g", marks, shapes, plan.tip && svg("title", {}, plan.tip));
  }

  draw(time, playing) {
    const [before, flew] = [this.pose, this.flying];
    const [x, y, opacity, scale] = (this.pose = poseAt(this.track, time, this.turn));
    const moved = !before?.every((part, n) => part === this.pose[n]);
    this.flying = playing && moved && this.isCard && opacity > 0; // then the sky draws it
    if (this.flying === flew && (flew || !moved)) return;
    const transform = `translate(${x} ${y}) scale(${scale})`;
    const display = (this.flying || !opacity) && "none";
    set(this.element, { transform, opacity: opacity < 1 && opacity, display });
  }

  get isCard() {
    return this.width > 0;
  }

  get visible() {
    return this.pose[2] > 0.5;
  }

  /** The middle of its left (0) or right (1) edge. */
  edge(side) {
    const [x, y, , scale] = this.pose;
    return [x + side * this.width * scale, y + (this.height * scale) / 2];
  }
}

/** One of the pairs that have no card. It keeps to its flow's curve. */
class Dot {
  constructor(flow, n) {
    const [start, end] = flow.times;
    this.flow = flow;
    this.length = CROSSING * (end - start);
    this.start = lerp(start, end - this.length, (n + 0.5) / flow.count);
    this.offset = flow.thickness * (((n + 1) * GOLDEN) % 1);
    const fill = flow.partition === null ? "var(--mr-muted)" : colour(flow.partition);
    this.element = svg("circle", { r: 2.6, class: "dot", style: `fill: ${fill}`, display: "none" });
  }

  draw(time) {
    const t = clamp((time - this.start) / this.length);
    if (t === this.t) return;
    this.t = t;
    const [[x0, y0], [x1, y1]] = [this.flow.start, this.flow.end];
    const cx = lerp(x0, x1, 1.5 * t * (1 - t) + t ** 3);
    const cy = lerp(y0, y1, ease(t)) + this.offset;
    set(this.element, { cx, cy, display: (t === 0 || t === 1) && "none" });
  }
}

class Picture {
  constructor(film) {
    this.sprites = film.sprites.map((plan) => new Sprite(plan, film));
    this.dots = film.dots.flatMap((flow) =>
      Array.from({ length: flow.count }, (_, n) => new Dot(flow, n)),
    );
    this.threads = svg("path", { class: "thread" });
    this.lit = [];
    const layer = (cards) =>
      this.sprites.filter((sprite) => sprite.isCard === cards).map(({ element }) => element);
    const name = { role: "img", "aria-label": "Records on their way from the input to the output" };
    this.element = svg("svg", { class: "shuffle", ...name });
    this.element.append(...layer(false), ...this.dots.map(({ element }) => element), this.threads);
    this.element.append(svg("g", { class: "cards" }, layer(true)));
    this.sky = new Sky(this.element);
  }

  follow(key) {
    this.lit = this.sprites.filter((sprite) => sprite.groups.includes(key));
    for (const sprite of this.sprites) {
      sprite.element.classList.toggle("lit", this.lit.includes(sprite));
    }
    this.element.classList.toggle("following", key !== NOBODY);
    this.sky.forget();
  }

  keyAt(click) {
    const element = this.sky.cardAt(click)?.element ?? click.target.closest("[data-key]");
    return Number(element?.dataset.key ?? NOBODY);
  }

  draw(time, playing) {
    for (const sprite of this.sprites) sprite.draw(time, playing);
    this.sky.draw(this.sprites.filter((sprite) => sprite.flying));
    for (const dot of this.dots) dot.draw(time);
    const links = this.lit.flatMap((to) => to.sources.map((n) => [this.sprites[n], to]));
    const d = links.filter((ends) => ends.every((end) => end.visible)).map(thread).join("");
    if (d !== this.threads.getAttribute("d")) set(this.threads, { d });
  }
}

function thread([from, to]) {
  const [[x0, y0], [x1, y1]] = [from.edge(1), to.edge(0)];
  const half = (x0 + x1) / 2;
  return x1 > x0 ? `M${x0} ${y0}C${half} ${y0} ${half} ${y1} ${x1} ${y1}` : "";
}

export function render({ model, root, notice }) {
  const { title, labels, films, short } = model.get("_scene");
  let [name, followed] = [labels, NOBODY];
  let film, picture;
  // Five columns do not fit in a narrow window, so there the view follows the story across them.
  const frame = html("div", { class: "shuffle-frame", role: "group", "aria-label": "The job, from left to right" });
  const draw = ({ index, progress, position }) => {
    picture.draw(position, player.playing);
    if (!frame.hasAttribute("tabindex")) return;
    const [whole, part] = [frame.scrollWidth, frame.clientWidth];
    const left = (n) => clamp((film.steps[Math.max(0, n)].look / film.size[0]) * whole - part / 2, 0, whole - part);
    frame.scrollLeft = lerp(left(index - 1), left(index), ease(clamp(progress / PAN)));
  };
  frame.addEventListener("scroll", () => {
    const note = frame.querySelector('[data-kind="note"]'); // that it is a sample must stay in view
    if (note) note.style.translate = `${frame.scrollLeft / LEAST_ZOOM}px`;
  });
  const arrange = (room) => {
    const pans = room.width < films[name].size[0] * LEAST_ZOOM;
    const height = room.height - (pans ? 14 : 0); // for a scroll bar
    const wanted = short && films[name].size[1] * LEAST_ZOOM > height ? short[name] : films[name];
    if (wanted !== film) tell(wanted);
    const zoom = Math.min(room.width / film.size[0], height / film.size[1], zoomFor(room, ...film.size));
    sized(picture.element, ...film.size, Math.max(LEAST_ZOOM, zoom));
    set(frame, { tabindex: pans && 0 });
  };
  const player = new Player(root, { title, arrange, draw, notice });
  const story = html("div", { class: "shuffle-story", "aria-live": "polite" });

  function follow(key) {
    followed = keys.value = key;
    story.textContent = film.keys[key]?.story ?? "";
    picture.follow(key);
  }

  function choose(key) {
    follow(key);
    player.redraw();
  }

  function tell(another) {
    const text = film?.keys[followed]?.text;
    film = another;
    picture = new Picture(film);
    picture.element.addEventListener("click", (click) => {
      const key = picture.keyAt(click);
      choose(key === followed ? NOBODY : key);
    });
    frame.replaceChildren(html("div", { class: "shuffle-sheet" }, picture.element, picture.sky.element));
    const choices = [[NOBODY, "no key"], ...film.keys.map((each, key) => [key, each.text])];
    keys.replaceChildren(...choices.map(([value, words]) => html("option", { value }, words)));
    player.retell(film.steps);
    follow(film.keys.findIndex((each) => each.text === text));
  }

  const keys = select([], NOBODY, (key) => choose(Number(key)));
  const names = Object.entries(films).map(([value, each]) => [value, each.name]);
  const relabel = (chosen) => player.load(films[(name = chosen)].steps);
  keys.classList.add("shuffle-keys");
  player.tools.append(field("Follow", keys), field("Labels", select(names, labels, relabel)));
  player.stage.append(frame, story);
  player.element.addEventListener("keydown", ({ key }) => key === "Escape" && choose(NOBODY));
  relabel(labels);
  return () => player.close();
}
