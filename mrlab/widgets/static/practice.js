// Practice: a question, then its working, then another widget that plays the run behind the answer.

import { html } from "./draw.js";
import { guessForm } from "./guess.js";

const modules = new Map(); // by their text, since there are only three

// Python made this HTML from mrlab's own Markdown. Nothing that a student types is in it.
const markdown = (innerHTML, name) => Object.assign(html("div", { class: `markdown ${name}` }), { innerHTML });

// The views cannot be bundled together, as each has a `render`. So each is loaded as anywidget would.
async function load(script) {
  const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  try {
    return (await import(address)).default;
  } finally {
    URL.revokeObjectURL(address);
  }
}

/** Play another widget in `el`, with no kernel. Gives a function that stops it. */
function playIn(el, { script, stylesheet, scene, caption }) {
  let [stop, wanted] = [null, true];
  if (!modules.has(script)) modules.set(script, load(script));
  modules.get(script).then((widget) => {
    if (!wanted) return;
    const place = html("div");
    el.replaceChildren(html("style", {}, stylesheet), html("p", {}, html("b", {}, "Watch the run. "), caption), place);
    stop = widget.render({ model: { get: (name) => ({ _scene: scene })[name] }, el: place });
  });
  return () => {
    wanted = false;
    stop?.();
  };
}

function questionForm(model, notice) {
  const asked = model.get("_scene");
  const hint = html("p", { class: "hint", role: "status" });
  const { form, show } = guessForm({
    model,
    notice,
    head: [
      html("div", { class: "top" }, html("span", { class: "kicker" }, asked.heading), html("small", {}, asked.origin)),
      html("p", { class: "mr-title" }, asked.question),
      markdown(asked.text, "asked"),
      asked.choices.length === 0 && hint,
    ],
    explain: (verdict) => [
      markdown(verdict.mistake, "mistake"),
      markdown(verdict.explanation, "working"),
      html("p", { class: "mr-muted" }, `So far: ${verdict.score}.`),
    ],
    words: { field: "Your answer", again: "Next question" },
  });
  const update = () => {
    const { unreadable } = model.get("_verdict") ?? {};
    hint.textContent = (unreadable ? "That could not be read, so it does not count. " : "") + asked.how_to_type;
    hint.classList.toggle("mr-bad", Boolean(unreadable));
  };
  update();
  return { form, show: () => (update(), show()) };
}

export function render({ model, root, notice }) {
  const screen = html("div", { class: "practice-animation" });
  let question = questionForm(model, notice);
  let stopAnimation = null;

  function animate() {
    const animation = model.get("_animation") ?? {};
    const coming = !model.offline && "answer" in (model.get("_verdict") ?? {});
    const words = animation.error ?? (coming && "The animation of this run is on its way…");
    stopAnimation?.();
    screen.replaceChildren(words ? html("p", { class: "mr-muted" }, words) : "");
    stopAnimation = animation.script ? playIn(screen, animation) : null;
  }

  function ask() {
    const hadFocus = root.contains(document.activeElement);
    const old = question.form;
    question = questionForm(model, notice);
    old.replaceWith(question.form);
    if (!hadFocus) return;
    question.form.querySelector("input").focus({ preventScroll: true });
    root.scrollIntoView({ block: "nearest" }); // the button was at the end of a long answer
  }

  function judged() {
    question.show();
    animate();
  }

  const listeners = { "change:_scene": ask, "change:_verdict": judged, "change:_animation": animate };
  root.classList.add("practice");
  root.append(question.form, screen);
  animate();
  for (const [event, act] of Object.entries(listeners)) model.on(event, act);
  return () => {
    for (const [event, act] of Object.entries(listeners)) model.off(event, act);
    stopAnimation?.();
  };
}
