// Gives a view the element that it draws in, and draws it again when its kernel comes or goes.

import { html } from "./draw.js";
import { initialize, kernelOf, noKernel, onSite } from "./kernel.js";

const GRACE = 1500; // milliseconds, for the widget of a cell that has just run to arrive

// To a notebook, "d" twice on any button means "delete this cell". Saving and running still work.
function keepFromNotebook(event) {
  const command = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
  if (!command) event.stopPropagation();
}

/** Draw a view in `el`, in place of what was there. Gives a function that stops it. */
export function mount(render, model, el) {
  const root = html("div", {
    // MathJax would typeset whatever a user's text holds between two dollar signs.
    class: "mrlab tex2jax_ignore mathjax_ignore",
    "data-lm-suppress-shortcuts": true,
    onkeydown: keepFromNotebook,
  });
  const notice = html("div", { class: "mr-notice", "aria-live": "polite" });
  const wanting = model.offline && model.get("_kernel_is_for");
  if (wanting && onSite) notice.textContent = `Open this lesson in Jupyter ${wanting}.`;
  else if (wanting) notice.textContent = `Run this cell again ${wanting}. After a restart, run the cells above it first.`;
  el.replaceChildren(root);
  const stopView = render({ model, root, notice });
  if (model.offline) return stopView;

  const say = ({ detail }) => (notice.textContent = detail);
  const end = () => {
    if (!model.get("_kernel_is_for")) return;
    stop();
    stop = mount(render, { ...noKernel({}), get: model.get }, el);
  };
  let stop = () => {
    model.removeEventListener("say", say);
    model.removeEventListener("end", end);
    stopView();
  };
  model.addEventListener("say", say);
  model.addEventListener("end", end);
  return () => stop();
}

/** What anywidget asks of a module. */
export function asWidget(render) {
  return {
    initialize,
    render: ({ model, el }) => mount(render, kernelOf(model.get("_id")) ?? { ...noKernel({}), get: model.get }, el),
  };
}

/** Draw a cell's output from the state that it carries, and from its kernel whenever that is there. */
export function asOutput(render, state, el) {
  let stop = null;
  const draw = () => {
    clearTimeout(waiting);
    stop?.();
    stop = mount(render, kernelOf(state._id) ?? noKernel(state), el);
  };
  const waiting = setTimeout(draw, GRACE);
  if (onSite || !state._kernel_is_for || kernelOf(state._id)) draw();
  if (state._kernel_is_for) addEventListener(`mrlab-${state._id}`, draw);
}
