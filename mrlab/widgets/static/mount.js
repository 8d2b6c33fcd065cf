// Gives a view the element that it draws in, which carries the theme.

import { html } from "./draw.js";

export function mount(render) {
  return ({ model, el }) => {
    const root = html("div", {
      // MathJax would typeset whatever a user's text holds between two dollar signs.
      class: "mrlab tex2jax_ignore mathjax_ignore",
      // Keys pressed in a widget are not commands to the notebook around it.
      "data-lm-suppress-shortcuts": "true",
    });
    el.append(root);
    return render({ model, root });
  };
}
