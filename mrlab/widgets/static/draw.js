// Drawing helpers. Text only ever enters the page as text nodes, so users' keys stay text.

const SVG = "http://www.w3.org/2000/svg";
const COLOURS = 8;
const SANS = 'system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif';

/** Set attributes. `onclick` and the like add listeners; null, undefined and false remove. */
export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === null || value === undefined || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  return node;
}

function fill(node, attributes, children) {
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return set(node, attributes);
}

/** `html("p", { class: "note" }, "text", child, [more])` */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

export function button(text, onclick, attributes = {}) {
  return html("button", { type: "button", class: "mr-button", onclick, ...attributes }, text);
}

/** A control with its name beside it. */
export function field(name, ...controls) {
  return html("label", { class: "mr-field" }, html("span", {}, name), controls);
}

/** A drop-down list of `[value, text]` choices. */
export function select(choices, chosen, onchange) {
  const options = choices.map(([value, text]) =>
    html("option", { value, selected: value === chosen }, text),
  );
  return html("select", { onchange: (event) => onchange(event.target.value) }, options);
}

const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(text, { size = 13, bold = false } = {}) {
  ruler.font = `${bold ? 600 : 400} ${size}px ${SANS}`;
  return ruler.measureText(text).width;
}

/** `text`, cut with an ellipsis if it would be wider than `width`. */
export function fit(text, width, font) {
  if (textWidth(text, font) <= width) return text;
  const letters = [...text];
  let [fits, tooMany] = [0, letters.length];
  while (tooMany - fits > 1) {
    const middle = (fits + tooMany) >> 1;
    if (textWidth(letters.slice(0, middle).join("") + "…", font) <= width) fits = middle;
    else tooMany = middle;
  }
  return letters.slice(0, fits).join("") + "…";
}

/** SVG text centred on the height `y`. Past `width` it is cut, and a tooltip has the whole. */
export function label(x, y, text, options = {}) {
  const { size = 13, bold = false, anchor, width, ...attributes } = options;
  const shown = width === undefined ? text : fit(text, width, { size, bold });
  const font = { "font-size": size, "font-weight": bold && 600 };
  const place = { x, y, dy: "0.35em", "text-anchor": anchor };
  const tooltip = shown !== text && svg("title", {}, text);
  return svg("text", { ...place, ...font, ...attributes }, shown, tooltip);
}

/** A partition's colour, and the colour of text on it. Show its number too: never colour alone. */
export const colour = (partition) => `var(--mr-p${partition % COLOURS})`;
export const inkOn = (partition) => (partition % COLOURS === 0 ? "#fff" : "#000");

export const number = (n) => n.toLocaleString("en-US");
export const plural = (n, noun, nouns = `${noun}s`) => `${number(n)} ${n === 1 ? noun : nouns}`;
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

export const clamp = (x, low = 0, high = 1) => Math.min(high, Math.max(low, x));
export const lerp = (from, to, t) => from + (to - from) * t;
export const ease = (t) => t * t * (3 - 2 * t);
export const reducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
