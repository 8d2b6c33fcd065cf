// Gives a view the element that it draws in, which carries the theme.

import { html } from "./draw.js";

// To a notebook, "d" twice on any button means "delete this cell". Saving and running still work.
function keepFromNotebook(event) {
  const command = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
  if (!command) event.stopPropagation();
}

export function mount(render) {
  return ({ model, el }) => {
    const root = html("div", {
      // MathJax would typeset whatever a user's text holds between two dollar signs.
      class: "mrlab tex2jax_ignore mathjax_ignore",
      onkeydown: keepFromNotebook,
    });
    el.append(root);
    return render({ model, root });
  };
}
