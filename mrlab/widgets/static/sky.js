// A canvas over an SVG picture, for the cards that are in flight.
//
// A browser paints moving SVG afresh in every frame, letter by letter, and a few hundred cards
// halve the frame rate. Here a card is painted once, as it takes off, and then only copied.

import { html } from "./draw.js";

const BORDER = 2; // room for a card's outline
const ALIGN = { start: "left", middle: "center", end: "right" };

export class Sky {
  element = html("canvas", { class: "sky", "aria-hidden": "true", hidden: true });
  #pen = this.element.getContext("2d");
  #stamps = new Map();
  #zoom = 0; // the screen's pixels to one unit of the picture

  constructor(picture) {
    this.picture = picture;
  }

  /** Show these cards and no others. Each has an SVG `element`, a size and a `pose`. */
  draw(cards) {
    this.element.hidden = !cards.length;
    if (cards.length) this.#cover();
    const stamp = (card) => this.#stamps.get(card) ?? stampOf(card, this.#zoom);
    this.#stamps = new Map(cards.map((card) => [card, stamp(card)]));
    for (const [{ pose }, image] of this.#stamps) {
      const [x, y, opacity, scale] = pose;
      // On whole pixels the letters stay sharp.
      const corner = [x, y].map((part) => Math.round((part - BORDER * scale) * this.#zoom));
      this.#pen.globalAlpha = opacity;
      this.#pen.drawImage(image, ...corner, image.width * scale, image.height * scale);
    }
  }

  /** The cards' looks have changed. */
  forget() {
    this.#stamps.clear();
  }

  /** The topmost card under the pointer. */
  cardAt({ clientX, clientY }) {
    const toPicture = this.picture.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPicture);
    const holds = ({ pose: [left, top, , scale], width, height }) =>
      x >= left && x <= left + width * scale && y >= top && y <= top + height * scale;
    return [...this.#stamps.keys()].findLast(holds);
  }

  /** Be blank, and just the size of the picture. */
  #cover() {
    const { width, height } = this.picture.getBoundingClientRect();
    const view = this.picture.viewBox.baseVal;
    const zoom = Math.min(width / view.width, height / view.height) * devicePixelRatio;
    if (zoom !== this.#zoom) {
      this.#zoom = zoom;
      this.element.width = Math.round(view.width * zoom);
      this.element.height = Math.round(view.height * zoom);
      this.forget();
    }
    this.element.style.height = `${height}px`;
    this.#pen.clearRect(0, 0, this.element.width, this.element.height);
  }
}

/** A card's boxes and texts as an image, in the styles that the page gives them now. */
function stampOf({ element, width, height }, zoom) {
  const pixels = (length) => Math.max(1, Math.ceil((length + 2 * BORDER) * zoom));
  const image = html("canvas", { width: pixels(width), height: pixels(height) });
  const pen = image.getContext("2d");
  pen.scale(zoom, zoom);
  pen.translate(BORDER, BORDER);
  for (const shape of element.querySelectorAll("rect, text")) {
    const style = getComputedStyle(shape);
    const numbers = (...names) => names.map((name) => Number(shape.getAttribute(name)));
    pen.globalAlpha = style.opacity;
    pen.fillStyle = style.fill;
    if (shape.tagName === "text") {
      pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
      pen.textAlign = ALIGN[style.textAnchor];
      pen.fillText(shape.textContent, ...numbers("x", "y"));
    } else {
      pen.beginPath();
      pen.roundRect(...numbers("x", "y", "width", "height", "rx"));
      pen.fill();
      pen.strokeStyle = style.stroke;
      pen.lineWidth = parseFloat(style.strokeWidth);
      if (style.stroke !== "none") pen.stroke();
    }
  }
  return image;
}
