// Predict: a form that sends a guess to the kernel, and shows the verdict that comes back.

import { button, field, html } from "./draw.js";
import { onSite } from "./kernel.js";

const LONG_CHOICE = 28; // letters; past this, each choice gets a line to itself
const SIGNS = { right: "✓", wrong: "✗" };

// Text between backticks becomes code. Nothing is ever parsed as HTML.
function prose(text, attributes = {}) {
  const parts = text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));
  return text && html("p", attributes, parts);
}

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

function explain(verdict) {
  const openings = { shown: "The answer: ", right: "✓ Right: ", wrong: "✗ Not quite. The answer: " };
  const headline = html("p", { class: "headline" }, openings[stateOf(verdict)], verdict.answer);
  return [headline, prose(verdict.explanation)];
}

function markChoice(input, place, verdict) {
  input.checked = verdict.guess?.includes(place) ?? false;
  const mark = verdict.right?.includes(place) ? "right" : input.checked ? "wrong" : "";
  const missed = mark === "right" && input.type === "checkbox" && verdict.guess && !input.checked;
  input.parentNode.dataset.mark = mark;
  input.parentNode.lastChild.textContent = missed ? "missed" : (SIGNS[mark] ?? "");
}

// Stands in for the kernel. Only Python knows all the ways to type an answer, so a guess that is
// spelt in another way is not called wrong: the reader sees it above the answer, and compares.
function judgeInPage(saved) {
  const key = saved.get("key");
  const spelling = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
  const isRight = (guess) =>
    typeof guess === "string" ? spelling(guess) === spelling(key.answer) || null : `${guess}` === `${key.right}`;
  let verdict, changed;
  return {
    get: (name) => (name === "_verdict" ? verdict : saved.get(name)),
    on: (_event, act) => (changed = act),
    off() {},
    send({ guess, again }) {
      verdict = again ? {} : { ...key, guess, correct: isRight(guess) };
      changed();
    },
  };
}

export function render({ model, root, notice }) {
  if (onSite) {
    model = judgeInPage(model);
    notice.textContent = "";
  }
  const asked = model.get("_scene");
  const typed = asked.choices.length === 0;
  const entry = typed ? field("Your prediction", html("input", { type: "text" })) : choiceList(asked);
  const inputs = [...entry.querySelectorAll("input")];
  const ticked = () => inputs.flatMap((input, place) => (input.checked ? [place] : []));
  const guess = () => (typed ? inputs[0].value.trim() : ticked());

  const check = button("Check", null, { type: "submit", class: "mr-button mr-primary" });
  const giveUp = button("Show me", () => model.send({ guess: null }));
  const again = button("Ask again", () => model.send({ again: true }));
  const outcome = html("div", { class: "verdict", role: "status" });
  const oninput = () => (check.disabled = !asked.several && guess().length === 0);
  const onsubmit = (event) => {
    event.preventDefault();
    model.send({ guess: guess() });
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
    html("div", { class: "kicker" }, asked.several ? "Predict · tick all that apply" : "Predict"),
    prose(asked.question, { class: "mr-title" }),
    prose(asked.given),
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
    outcome.replaceChildren(...(revealed ? explain(verdict) : []));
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
  root.append(form);
  model.on("change:_verdict", show);
  return () => model.off("change:_verdict", show);
}
