// A student's own attributes at the step on show, from what attributes.py has worked out.

import { button, html } from "./draw.js";

function attributeRow([name, change, start, old, now, end]) {
  const line = (word, tag, middle) =>
    html("div", {}, html("i", {}, `${word} `), start, middle && html(tag, {}, middle), end);
  const lines = {
    "": () => start,
    new: () => line("new", "ins", now),
    deleted: () => line("deleted", "del", old),
    changed: () => [line("was", "del", old), line("now", "ins", now)],
  };
  const cells = [html("th", { scope: "row" }, name), html("td", {}, lines[change]())];
  return html("tr", { "data-change": change || null }, cells);
}

export class Attributes {
  #names = html("div", { class: "attributes-nodes" });
  #rows = html("tbody");
  #list = html("div", { class: "attributes-list", tabindex: 0, role: "group", "aria-label": "Attributes" });
  #shown = "";
  element = html("div", { class: "attributes", hidden: true }, this.#names, this.#list);

  constructor() {
    this.#list.append(html("table", {}, this.#rows));
  }

  load(scene) {
    this.scene = scene;
    this.element.hidden = !scene;
  }

  /** It shows the node that acted last, until another is chosen. */
  draw(index) {
    const places = this.scene?.steps[index] ?? [];
    const panels = places.map((place) => this.scene.panels[place]);
    const key = JSON.stringify(panels);
    if (key === this.#shown) return;
    this.#shown = key;
    const nodes = panels.map(([node]) => node).sort();
    const choose = (chosen) => {
      const rows = panels.find(([node]) => node === chosen)?.[1] ?? [];
      this.#rows.replaceChildren(...rows.map(attributeRow));
      this.element.dataset.node = chosen ?? "";
      for (const name of this.#names.querySelectorAll("button")) {
        name.setAttribute("aria-pressed", name.textContent === chosen);
      }
      this.#list.scrollTop = this.#rows.querySelector("[data-change]")?.offsetTop ?? this.#list.scrollTop;
    };
    const names = nodes.map((node) => (nodes.length > 1 ? button(node, () => choose(node)) : html("b", {}, node)));
    this.#names.replaceChildren(nodes.length ? "Attributes of" : "No attributes yet", ...names);
    choose(panels[0]?.[0]);
  }
}
