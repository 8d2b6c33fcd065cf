// The marking page: one question and one answer at a time, driven from the keyboard.
"use strict";

const $ = (id) => document.getElementById(id);
const REMARK_KEYS = "abdefgijklmopstuvwxyz"; // the other letters are commands

storage.onFailure = () => ($("no-storage").hidden = false);
const data = JSON.parse($("data").textContent);
const entries = new Entries(data.entries);
const view = { question: "", student: "", hidden: false, ...storage.get("view") };
let question, answers, answer;
let pointsOnArrival = null; // what to go back to while the typed points make no sense

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const signed = (points) => (points > 0 ? `+${points}` : `${points}`);
const state = (of = answer) => entries.state(question, of);
const isMarked = (q, a) => entries.state(q, a).total !== undefined;

// The number in a field, null if it is empty, or undefined after saying what is wrong.
function typedNumber(field, least) {
  const text = field.value.trim().replace("\u2212", "-").replace(",", ".");
  const points = /^[+-]?(\d+\.?\d*|\.\d+)$/.test(text) ? rounded(Number(text)) : NaN;
  const good = !text || (least <= points && points <= question.worth);
  field.setCustomValidity(good ? "" : `Type a number from ${least} to ${question.worth}.`);
  return good ? (text ? points : null) : undefined;
}

// Moving about

function openQuestion(id, student) {
  question = data.questions.find((q) => q.id === id) ?? data.questions[0];
  // In order of name, an answer's place would give its writer away.
  const shuffled = (a) => parseInt(crc32(crc32(a.student) + question.id), 16);
  answers = view.hidden ? question.answers.toSorted((a, b) => shuffled(a) - shuffled(b)) : question.answers;
  showHtml($("prompt"), question.prompt);
  showHtml($("model"), question.model || "<p class='soft'>The source has none.</p>");
  const who = view.hidden ? `${question.blank.length} of the class` : question.blank.join(", ");
  $("blank").textContent = question.blank.length ? `Left blank, and so 0: ${who}` : "";
  $("hide").checked = view.hidden;
  openAnswer(answers.find((a) => a.student === student) ?? answers.find((a) => !isMarked(question, a)) ?? answers[0]);
}

function openAnswer(next) {
  answer = next;
  storage.set("view", Object.assign(view, { question: question.id, student: answer?.student }));
  $("controls").hidden = $("typed").hidden = !answer;
  $("student").textContent = !answer ? "Nobody answered this question." : view.hidden ? "Name hidden" : answer.student;
  $("student").removeAttribute("href");
  if (answer && !view.hidden) $("student").href = `feedback/${encodeURIComponent(answer.page)}`;
  $("position").textContent = answer ? `${answers.indexOf(answer) + 1} of ${answers.length}` : "";
  showHtml($("answer"), answer?.html ?? "");
  $("source").textContent = answer?.source ?? "";
  $("work").scrollTop = 0;
  showFields();
}

function go(next) {
  if ($("points").reportValidity() && next) openAnswer(next);
}

const step = (by) => go(answers[answers.indexOf(answer) + by]);

function nextUnmarked() {
  const after = answers.indexOf(answer) + 1;
  go([...answers.slice(after), ...answers.slice(0, after)].find((a) => !isMarked(question, a)));
}

function nextQuestion() {
  const next = data.questions[(data.questions.indexOf(question) + 1) % data.questions.length];
  if ($("points").reportValidity()) openQuestion(next.id);
}

function toggleNames() {
  view.hidden = !view.hidden;
  openQuestion(question.id, view.hidden ? undefined : answer?.student);
}

// Showing

function showHtml(box, html) {
  for (const plot of box.querySelectorAll(".plotly[data-figure]")) Plotly.purge(plot);
  box.innerHTML = html; // sanitised by reports/rendering.py
  box.querySelectorAll(".plotly[data-figure]").forEach(async (plot) => {
    try {
      const { data, layout } = JSON.parse(plot.dataset.figure);
      await Plotly.newPlot(plot, data, { height: 360, ...layout }, { staticPlot: true, responsive: true });
    } catch {
      plot.textContent = "This figure cannot be drawn here. Open the notebook to see it.";
    }
  });
}

function showFields() {
  const mark = answer && state().mark;
  $("points").value = pointsOnArrival = mark?.points ?? null;
  $("points").setCustomValidity("");
  $("comment").value = mark?.reason ?? "";
  showRemarks();
  showTotals();
  focusPoints();
}

function focusPoints() {
  $("points").focus();
  $("points").select();
}

function showTotals() {
  const counts = data.questions.map((q) => q.answers.filter((a) => isMarked(q, a)).length);
  const all = data.questions.flatMap((q) => q.answers).length;
  const unsent = entries.unsent().length ? ", not yet downloaded" : "";
  $("progress").textContent = `${counts.reduce((a, b) => a + b)} of ${all} marked${unsent}`;
  $("questions").replaceChildren(
    ...data.questions.map((q, n) =>
      element("button", { ariaCurrent: q === question, onclick: () => openQuestion(q.id) },
        `${q.id} · ${counts[n]} of ${q.answers.length}`),
    ),
  );
  $("strip").replaceChildren(
    ...answers.map((a, n) => {
      const { total, problem } = state(a);
      const className = `${problem ? "unsettled" : total === undefined ? "" : "marked"} ${a === answer ? "here" : ""}`;
      return element("span", { className, title: view.hidden ? n + 1 : a.student, onclick: () => go(a) });
    }),
  );
  if (answer) showMark(state());
}

function showMark({ terms = [], sum, total, problem, rivals = [] }) {
  $("total").replaceChildren(`${total ?? "–"} `, element("span", { className: "soft" }, `/ ${question.worth}`));
  const shown = terms.map((term, n) => (n ? `${term < 0 ? "−" : "+"} ${Math.abs(term)}` : term));
  const working = terms.length > 1 ? `${shown.join(" ")} = ${sum}${sum === total ? "" : `, which counts as ${total}`}` : "";
  const others = answer.adjusted.map(({ where, after, reason }) => `${where} makes it ${after}. ${view.hidden ? "" : reason}`);
  $("comment").disabled = rivals.length > 0; // a comment alone must not put their marks aside
  $("working").className = `small lines ${$("points").validationMessage ? "bad" : "soft"}`;
  $("working").textContent = $("points").validationMessage || [working, ...others].filter(Boolean).join("\n");
  $("choices").replaceChildren(problem ? choices(problem, rivals, describeMark, { answer: answer.fingerprint }) : "");
}

function describeMark(mark) {
  const remarks = mark.remarks.map((id) => entries.remark(question, id)[0]?.reason);
  return [`${entries.total(question, mark).total ?? "No"} points`, ...remarks, mark.reason].filter(Boolean).join("\n");
}

// A box of buttons, each of which keeps one of the rival entries.
function choices(problem, rivals, describe, changes = {}) {
  const button = (entry) =>
    element("button", { onclick: () => (entries.put({ ...entry, ...changes }), showFields()) },
      describe(entry), element("div", { className: "soft small" }, entry.where ?? "in this browser"));
  return element("div", { className: "choices" }, problem, ...rivals.map(button));
}

// Remarks

const users = (id) => answers.filter((a) => state(a).mark.remarks.includes(id)).length;

// A remark that was removed, or is missing, stays in view while any answer has it.
function remarksInView() {
  const used = new Set(answers.flatMap((a) => state(a).mark.remarks));
  const isAlive = (id) => used.has(id) || entries.remark(question, id).some((form) => form.points !== null);
  return [...new Set([...entries.remarkIds(question), ...used])].filter(isAlive);
}

function putRemark(id, points, reason) {
  entries.put({ question: question.id, student: "", points, reason, remarks: [id] });
}

function showRemarks() {
  $("remarks").replaceChildren(...remarksInView().flatMap(remarkRows));
  const starts = entries.remark(question, START);
  $("start").value = starts[0]?.points === 0 ? "zero" : "full";
  $("start-choices").replaceChildren(
    clash(starts) ? choices("Markers disagree on where to start. Keep one.", starts, (e) => `${e.points ?? "Full marks"}`) : "",
  );
}

function remarkRows(id, index) {
  const forms = entries.remark(question, id);
  const { reason = "", points = null } = forms[0] ?? {};
  const checked = Boolean(answer) && state().mark.remarks.includes(id);
  const box = element("input", { type: "checkbox", checked, ariaLabel: reason, onchange: () => toggleRemark(id) });
  const text = element("textarea", { value: reason, rows: 1, ariaLabel: "Remark" });
  const worth = element("input", { value: points === null ? "" : signed(points), className: "n", ariaLabel: "Its points" });
  text.oninput = worth.oninput = () => {
    putRemark(id, typedNumber(worth, -question.worth) ?? points, text.value);
    showTotals();
  };
  worth.onblur = () => {
    const kept = entries.remark(question, id)[0]?.points ?? null;
    worth.value = kept === null ? "" : signed(kept);
    worth.setCustomValidity("");
  };
  const count = users(id);
  const last = count
    ? element("span", { className: "soft uses", title: "Answers that have it" }, `×${count}`)
    : element("button", { ariaLabel: "Remove", onclick: () => (putRemark(id, null, reason), showFields()) }, "✕");
  const label = element("label", {}, box, " ", element("kbd", { hidden: !REMARK_KEYS[index] }, REMARK_KEYS[index] ?? ""));
  const row = element("div", { className: "remark" }, label, text, worth, last);
  if (clash(forms)) {
    const describe = (form) => (form.points === null ? "Remove it" : `${form.reason} (${signed(form.points)})`);
    return [row, choices("Markers disagree on this remark. Keep one.", forms, describe)];
  }
  return points === null ? [row, choices("This remark was removed. Give it points, or take it off its answers.", [])] : [row];
}

function change(changes) {
  entries.put({ ...state().mark, ...changes, answer: answer.fingerprint });
  showTotals();
}

function toggleRemark(id) {
  if (!answer || !$("points").reportValidity()) return;
  const { remarks } = state().mark;
  change({ remarks: remarks.includes(id) ? remarks.filter((other) => other !== id) : [...remarks, id] });
  showFields();
}

function addRemark() {
  const reason = tidy($("new-text").value);
  const points = typedNumber($("new-points"), -question.worth);
  if (!reason) return $("new-text").focus();
  if (points === null) $("new-points").setCustomValidity("Type its points, such as -2 or 0.");
  if (!$("new-points").reportValidity()) return;
  // The id comes from the words, so two markers who write the same remark get one remark.
  let id = `r${crc32(reason.toLowerCase())}`;
  const isTaken = (form) => form.points !== null && (form.reason !== reason || form.points !== points);
  while (entries.remark(question, id).some(isTaken)) id = `r${crc32(id)}`;
  putRemark(id, points, reason);
  $("new-text").value = $("new-points").value = "";
  if (answer && !state().mark.remarks.includes(id)) toggleRemark(id);
  else showFields();
}

// Saving

function download() {
  if (!$("points").reportValidity()) return;
  const file = new Blob([entries.send(data)], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "marks.csv" }).click();
  showTotals();
}

// mrlab 0.1.0 kept typed marks under other names, with no fingerprint. The marker confirms each.
function adoptOldDrafts() {
  for (const q of data.questions) {
    for (const { student } of q.answers) {
      const name = JSON.stringify([location.pathname, student, q.id]);
      const [points, reason] = storage.attempt(() => JSON.parse(localStorage.getItem(name)))?.typed ?? [];
      const mark = { question: q.id, student, points: points ? rounded(Number(points)) : null, reason, remarks: [] };
      if ((points || reason) && !entries.standing(keyOf(mark)).length) entries.put({ ...mark, answer: "unknown" });
    }
  }
}

// The keyboard

const COMMANDS = {
  Enter: (event) => step(event.shiftKey ? -1 : 1),
  ArrowRight: () => step(1),
  ArrowLeft: () => step(-1),
  ArrowDown: () => $("work").scrollBy(0, 120),
  ArrowUp: () => $("work").scrollBy(0, -120),
  n: nextUnmarked,
  q: nextQuestion,
  h: toggleNames,
  c: () => $("comment").focus(),
  r: () => $("new-text").focus(),
};

function actionFor({ key, target, ctrlKey, metaKey, altKey, isComposing }) {
  if (ctrlKey || metaKey) return key === "s" && download;
  if (altKey || isComposing) return null;
  if (key === "Escape") return focusPoints;
  if (target.matches("textarea, select, input:not(#points, [type=checkbox])")) {
    const onEnter = { comment: COMMANDS.Enter, "new-text": () => $("new-points").focus(), "new-points": addRemark };
    return key === "Enter" && (onEnter[target.id] ?? (() => target.reportValidity() && showFields()));
  }
  if (key === "Enter" && target.matches("button, summary, a")) return null;
  if (/^\d$/.test(key) && target !== $("points")) focusPoints(); // and the digit goes there
  const remark = /^[a-z]$/.test(key) && (remarksInView()[REMARK_KEYS.indexOf(key)] ?? "");
  return COMMANDS[key] ?? (remark !== false && (() => remark && toggleRemark(remark)));
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action(event);
});

$("points").oninput = () => {
  const points = typedNumber($("points"), 0);
  // On the way to 45 out of 40, the marker typed 4. That must not stay as the mark.
  if (points === undefined && state().rivals) showTotals();
  else change({ points: points === undefined ? pointsOnArrival : points });
};
$("comment").oninput = () => change({ reason: $("comment").value });
$("start").onchange = () => {
  putRemark(START, $("start").value === "zero" ? 0 : null, "Remarks count from here");
  showFields();
};
$("hide").onchange = toggleNames;
$("download").onclick = download;
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("add").onclick = addRemark;
$("new-points").oninput = () => $("new-points").setCustomValidity("");
window.addEventListener("storage", ({ key }) => {
  if (!key?.startsWith(`${storage.prefix}[`)) return;
  entries.load(); // another tab has marked something
  showFields();
});

adoptOldDrafts();
openQuestion(view.question, view.student);
