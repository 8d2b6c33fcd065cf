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

const table = (rows) => html("table", {}, html("tbody", {}, rows.map(attributeRow)));

export class Attributes {
  #names = html("div", { class: "attributes-nodes" });
  #list = html("div", { class: "attributes-list", tabindex: 0, role: "group", "aria-label": "Attributes" });
  #shown = "";
  element = html("div", { class: "attributes", hidden: true }, this.#names, this.#list);

  load(scene) {
    this.scene = scene;
    this.element.hidden = !scene;
    this.element.classList.toggle("together", Boolean(scene?.together));
  }

  draw(index) {
    const panels = (this.scene?.steps[index] ?? []).map((place) => this.scene.panels[place]);
    const key = JSON.stringify(panels);
    if (key === this.#shown) return;
    this.#shown = key;
    const sorted = panels.toSorted(([a], [b]) => a.localeCompare(b));
    if (!panels.length) {
      this.#names.replaceChildren("No attributes yet");
      this.#show([]);
    } else if (this.scene.together) {
      this.#names.replaceChildren("Attributes of each machine");
      this.#show(sorted.map(([node, rows]) => html("div", { "data-node": node }, html("b", {}, node), table(rows))));
    } else this.#oneAtATime(sorted, panels[0]);
  }

  /** It shows the node that acted last, until another is chosen. */
  #oneAtATime(panels, latest) {
    const choose = ([node, rows]) => {
      for (const name of this.#names.querySelectorAll("button")) {
        name.setAttribute("aria-pressed", name.textContent === node);
      }
      this.#show([html("div", { "data-node": node }, table(rows))]);
    };
    const name = (panel) => (panels.length > 1 ? button(panel[0], () => choose(panel)) : html("b", {}, panel[0]));
    this.#names.replaceChildren("Attributes of", ...panels.map(name));
    choose(latest);
  }

  #show(tables) {
    this.#list.replaceChildren(...tables);
    const changed = this.#list.querySelector("[data-change]")?.getBoundingClientRect();
    const { top, bottom } = this.#list.getBoundingClientRect();
    if (changed && (changed.top < top || changed.bottom > bottom)) {
      this.#list.scrollTop += Math.min(changed.top - top, changed.bottom - bottom);
    }
  }
}
