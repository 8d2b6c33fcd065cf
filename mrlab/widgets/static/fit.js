// Finds how much room a picture has, so that it is in view together with its caption and player.

import { clamp, html } from "./draw.js";

export const NARROW = 700; // under this width, a picture is laid out for a small window
const UNSEEN = { width: 860, height: 420 }; // for a cell that is not on the page yet
const UNKNOWN_HEIGHT = 720;
const MARGIN = 14; // between the widget and the edges of the window, both together
const MOST_ZOOM = 2.4;

const notebookOf = (root) => root.closest(".jp-WindowedPanel-outer, .jp-Notebook");

function windowHeight(root) {
  if (document.fullscreenElement === root) return innerHeight + MARGIN;
  // A frame, as in Colab and VS Code, grows with what it holds, so its height says nothing.
  return notebookOf(root)?.clientHeight || (window.top === window ? innerHeight : UNKNOWN_HEIGHT);
}

/** Calls `arrange({ width, height })` with the room for `stage`, whenever that changes. */
export class Fit {
  room = UNSEEN;
  #request = null;
  #soon = () => {
    cancelAnimationFrame(this.#request);
    this.#request = requestAnimationFrame(() => this.measure());
  };
  #watcher = new ResizeObserver(this.#soon);

  /** `prepare()` sizes whatever else depends on the width, before the height is measured. */
  constructor(root, stage, { prepare, arrange }) {
    Object.assign(this, { root, stage, prepare, arrange });
    this.ruler = html("div"); // as wide as the stage, and of no height
    stage.before(this.ruler);
    addEventListener("resize", this.#soon);
    root.addEventListener("fullscreenchange", this.#soon);
  }

  /** Returns whether it has called `arrange`. */
  measure() {
    const { root, stage } = this;
    const others = [...stage.parentNode.children].filter((part) => part !== stage);
    for (const part of [...others, notebookOf(root)].filter(Boolean)) this.#watcher.observe(part);
    const width = this.ruler.clientWidth;
    if (!width) return false;
    const tall = windowHeight(root);
    root.toggleAttribute("data-narrow", width < NARROW);
    root.toggleAttribute("data-short", tall < 700);
    root.toggleAttribute("data-large", width > 1400);
    this.prepare(width);
    const height = tall - MARGIN - (stage.parentNode.offsetHeight + 2 - stage.offsetHeight);
    if (width === this.room.width && Math.abs(height - this.room.height) < 3) return false;
    this.room = { width, height };
    this.arrange(this.room);
    return true;
  }

  stop() {
    cancelAnimationFrame(this.#request);
    this.#watcher.disconnect();
    removeEventListener("resize", this.#soon);
  }
}

/** How much to enlarge a drawing of this size. It never shrinks, unless it is wider than the room. */
export function zoomFor(room, width, height) {
  return Math.min(room.width / width, clamp(room.height / height, 1, MOST_ZOOM));
}

export function sized(picture, width, height, zoom) {
  picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
  Object.assign(picture.style, { width: `${width * zoom}px`, height: `${height * zoom}px` });
  return picture;
}
