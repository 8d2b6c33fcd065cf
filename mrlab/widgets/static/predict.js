// Predict: one question, whose answer is shown after a guess.

import { html } from "./draw.js";
import { guessForm } from "./guess.js";
import { onSite } from "./kernel.js";

// Text between backticks becomes code. Nothing is ever parsed as HTML.
function prose(text, attributes = {}) {
  const parts = text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));
  return text && html("p", attributes, parts);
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
  const { form, show } = guessForm({
    model,
    notice,
    head: [
      html("div", { class: "kicker" }, asked.several ? "Predict · tick all that apply" : "Predict"),
      prose(asked.question, { class: "mr-title" }),
      prose(asked.given),
    ],
    explain: (verdict) => [prose(verdict.explanation)],
    words: { field: "Your prediction", again: "Ask again" },
  });
  root.append(form);
  model.on("change:_verdict", show);
  return () => model.off("change:_verdict", show);
}
