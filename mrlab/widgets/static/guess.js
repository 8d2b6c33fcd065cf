// The form of Predict and Practice. It sends a guess to the kernel, and shows the verdict that comes back.

import { button, field, html } from "./draw.js";

const LONG_CHOICE = 28; // letters; past this, each choice gets a line to itself
const SIGNS = { right: "✓", wrong: "✗" };

function choiceList({ choices, several, question }) {
  const type = several ? "checkbox" : "radio";
  const option = (choice) =>
    html("label", {}, html("input", { type, name: "guess" }), html("span", {}, choice), html("b"));
  const long = choices.some((choice) => choice.length > LONG_CHOICE);
  const role = several ? "group" : "radiogroup";
  const attributes = { class: long ? "choices long" : "choices", role, "aria-label": question };
  return html("div", attributes, choices.map(option));
}

function stateOf(verdict) {
  if (!("answer" in verdict)) return "asking";
  if (verdict.guess === null || verdict.correct === null) return "shown";
  return verdict.correct ? "right" : "wrong";
}

function headline(verdict) {
  const openings = { shown: "The answer: ", right: "✓ Right: ", wrong: "✗ Not quite. The answer: " };
  return html("p", { class: "headline" }, openings[stateOf(verdict)], verdict.answer);
}

function markChoice(input, place, verdict) {
  input.checked = verdict.guess?.includes(place) ?? false;
  const mark = verdict.right?.includes(place) ? "right" : input.checked ? "wrong" : "";
  const missed = mark === "right" && input.type === "checkbox" && verdict.guess && !input.checked;
  input.parentNode.dataset.mark = mark;
  input.parentNode.lastChild.textContent = missed ? "missed" : (SIGNS[mark] ?? "");
}

/**
 * `head` is the question, and `explain(verdict)` gives what follows the answer. `words` name the
 * typed `field`, and the button to go on `again`. Call `show` whenever `_verdict` changes.
 */
export function guessForm({ model, notice, head, explain, words }) {
  const asked = model.get("_scene");
  const typed = asked.choices.length === 0;
  const entry = typed ? field(words.field, html("input", { type: "text" })) : choiceList(asked);
  const inputs = [...entry.querySelectorAll("input")];
  const ticked = () => inputs.flatMap((input, place) => (input.checked ? [place] : []));
  const guess = () => (typed ? inputs[0].value.trim() : ticked());

  const send = (message) => model.send({ ...message, number: asked.number });
  const check = button("Check", null, { type: "submit", class: "mr-button mr-primary" });
  const giveUp = button("Show me", () => send({ guess: null }));
  const again = button(words.again, () => send({ again: true }));
  const outcome = html("div", { class: "verdict", role: "status" });
  const oninput = () => (check.disabled = !asked.several && guess().length === 0);
  const onsubmit = (event) => {
    event.preventDefault();
    send({ guess: guess() });
  };
  // JupyterLab keeps Enter from submitting a form.
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || !inputs.includes(event.target)) return;
    event.preventDefault();
    check.click();
  };
  const form = html(
    "form",
    { class: "predict", autocomplete: "off", oninput, onsubmit, onkeydown },
    head,
    entry,
    outcome,
    notice,
    html("div", { class: "actions" }, check, giveUp, again),
  );

  function show() {
    const verdict = model.get("_verdict") ?? {};
    const hadFocus = form.contains(document.activeElement);
    form.dataset.state = stateOf(verdict);
    const revealed = form.dataset.state !== "asking";
    check.hidden = giveUp.hidden = revealed;
    again.hidden = !revealed;
    outcome.replaceChildren(...(revealed ? [headline(verdict), ...explain(verdict)] : []));
    inputs.forEach((input, place) => {
      input.disabled = revealed;
      if (typed) input.value = verdict.guess ?? "";
      else markChoice(input, place, verdict);
    });
    oninput();
    if (model.offline) for (const control of form.elements) control.disabled = true;
    if (hadFocus) (revealed ? again : inputs[0]).focus({ preventScroll: true });
  }

  show();
  return { form, show };
}
