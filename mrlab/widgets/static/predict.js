// Predict: a form that sends a guess to the kernel, and shows the verdict that comes back.

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// Text between backticks becomes code. Nothing is ever parsed as HTML.
function prose(className, text) {
  const parts = text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", "", part) : part));
  return element("p", className, ...parts);
}

function button(label, type, onclick) {
  return Object.assign(element("button", "", label), { type, onclick });
}

function choiceList({ choices, several, question }) {
  const list = element("div", "choices");
  list.setAttribute("role", several ? "group" : "radiogroup");
  list.setAttribute("aria-label", question);
  list.classList.toggle("long", choices.some((choice) => choice.length > 28));
  for (const choice of choices) {
    const input = Object.assign(element("input", ""), { type: several ? "checkbox" : "radio", name: "guess" });
    list.append(element("label", "", input, element("span", "choice", choice), element("span", "mark")));
  }
  return list;
}

function headline({ guess, correct, answer }) {
  const opening = guess === null ? "The answer: " : correct ? "✓ Right: " : "✗ Not quite. The answer: ";
  return element("p", "headline", opening, element("span", "answer", answer));
}

function render({ model, el }) {
  const asked = model.get("_asked");
  const typed = asked.choices.length === 0;
  const field = typed
    ? element("label", "typed", "Your prediction", Object.assign(element("input", ""), { type: "text" }))
    : choiceList(asked);
  const inputs = [...field.querySelectorAll("input")];
  const guess = () => (typed ? inputs[0].value.trim() : inputs.flatMap((input, i) => (input.checked ? [i] : [])));

  const check = button("Check", "submit", null);
  const giveUp = button("Show me", "button", () => model.send({ guess: null }));
  const again = button("Ask again", "button", () => model.send({ again: true }));
  const verdictBox = element("div", "verdict");
  verdictBox.setAttribute("role", "status");
  const form = element("form", "mrlab-predict tex2jax_ignore mathjax_ignore");
  form.append(element("div", "kicker", asked.several ? "Predict · tick all that apply" : "Predict"));
  form.append(prose("question", asked.question), asked.given ? prose("given", asked.given) : "");
  form.append(field, verdictBox, element("div", "actions", check, giveUp, again));
  form.dataset.lmSuppressShortcuts = "true";
  form.autocomplete = "off";
  form.oninput = () => (check.disabled = !asked.several && guess().length === 0);
  form.onsubmit = (event) => {
    event.preventDefault();
    model.send({ guess: guess() });
  };

  function show() {
    const verdict = model.get("_verdict");
    const revealed = "answer" in verdict;
    const hadFocus = form.contains(document.activeElement);
    form.dataset.state = !revealed ? "asking" : verdict.guess === null ? "shown" : verdict.correct ? "right" : "wrong";
    check.hidden = giveUp.hidden = revealed;
    again.hidden = !revealed;
    verdictBox.replaceChildren(...(revealed ? [headline(verdict), prose("", verdict.explanation)] : []));
    inputs.forEach((input, i) => {
      input.disabled = revealed;
      if (typed) return void (input.value = verdict.guess ?? "");
      input.checked = verdict.guess?.includes(i) ?? false;
      const mark = verdict.right?.includes(i) ? "right" : input.checked ? "wrong" : "";
      input.parentNode.dataset.mark = mark;
      input.parentNode.lastChild.textContent = { right: "✓", wrong: "✗" }[mark] ?? "";
    });
    form.oninput();
    if (hadFocus) (revealed ? again : inputs[0]).focus({ preventScroll: true });
  }

  show();
  el.append(form);
  model.on("change:_verdict", show);
  return () => model.off("change:_verdict", show);
}

export default { render };
