// The marks and remarks: those that the page came with, and those made in this browser.
// gradebook/entries.py explains how they merge. Both files must keep to the same rules.
"use strict";

const START = "start";
const rounded = (points) => Math.round(points * 100) / 100;
// A spreadsheet's reader does the same, and a stamp must survive the journey.
const tidy = (text) => text.toWellFormed().split(/[\s\x00-\x1f\x85]+/).filter(Boolean).join(" ");

function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return (~crc >>> 0).toString(16);
}

const keyOf = (e) => JSON.stringify([e.question, e.student, e.student ? "" : e.remarks[0]]);
const stampOf = (e) => `s${crc32([e.points ?? "", e.reason, ...e.remarks, e.answer, ...e.replaces].join("|"))}`;
const verdictOf = (e) => JSON.stringify([e.points, e.student ? e.remarks : e.reason]);
const clash = (entries) => new Set(entries.map(verdictOf)).size > 1;

// This page's corner of localStorage. Each entry has its own item, so two tabs can work at once.
const storage = {
  prefix: `mrlab-marks 1 ${location.pathname} `,
  onFailure() {},
  attempt(action) {
    try {
      return action();
    } catch {
      this.onFailure();
    }
  },
  get(name) {
    return this.attempt(() => JSON.parse(localStorage.getItem(this.prefix + name)));
  },
  set(name, value) {
    this.attempt(() => localStorage.setItem(this.prefix + name, JSON.stringify(value)));
  },
  entries() {
    const names = this.attempt(() => Object.keys(localStorage)) ?? [];
    const ours = names.filter((name) => name.startsWith(`${this.prefix}[`));
    return ours.map((name) => this.get(name.slice(this.prefix.length))).filter(Boolean);
  },
};

class Entries {
  constructor(given) {
    this.given = Map.groupBy(given, keyOf);
    this.own = new Map();
    this.load();
  }

  load() {
    for (const entry of storage.entries().sort((a, b) => a.made - b.made)) this.own.set(keyOf(entry), entry);
    this.known = new Map(); // `standing` is asked about every answer after every key
  }

  standing(key) {
    if (!this.known.has(key)) {
      const all = [this.own.get(key), ...(this.given.get(key) ?? [])].filter(Boolean);
      const replaced = new Set(all.flatMap((entry) => entry.replaces));
      const byStamp = new Map(all.map((entry) => [stampOf(entry), entry]));
      this.known.set(key, [...byStamp].filter(([stamp]) => !replaced.has(stamp)).map(([, entry]) => entry));
    }
    return this.known.get(key);
  }

  all() {
    return [...new Set([...this.given.keys(), ...this.own.keys()])].flatMap((key) => this.standing(key));
  }

  // Put an entry in place of all that stand for the same mark or remark.
  put({ question, student, points, reason, remarks, answer = "" }) {
    const entry = { question, student, points, reason: tidy(reason), remarks: remarks.toSorted(), answer };
    const key = keyOf(entry);
    // Nobody else can have seen an entry that never left this browser.
    const stamps = this.standing(key).flatMap((old) => (old.unsent ? old.replaces : [...old.replaces, stampOf(old)]));
    const made = this.own.get(key)?.made ?? Date.now();
    this.keep({ ...entry, replaces: [...new Set(stamps)].sort(), unsent: true, made });
  }

  keep(entry) {
    this.own.set(keyOf(entry), entry);
    this.known.delete(keyOf(entry));
    storage.set(keyOf(entry), entry);
  }

  unsent() {
    return [...this.own.values()].filter((entry) => entry.unsent);
  }

  remark(question, id) {
    return this.standing(keyOf({ question: question.id, student: "", remarks: [id] }));
  }

  remarkIds(question) {
    const remarks = this.all().filter((entry) => entry.question === question.id && !entry.student);
    return [...new Set(remarks.map((entry) => entry.remarks[0]))].filter((id) => id !== START);
  }

  // Where an answer stands: its `mark` and `total`, or a `problem` and the `rivals` to choose from.
  state(question, answer) {
    const all = this.standing(keyOf({ question: question.id, student: answer.student }));
    const marks = all.filter((mark) => ["", answer.fingerprint].includes(mark.answer));
    const blank = { question: question.id, student: answer.student, points: null, reason: "", remarks: [] };
    if (clash(marks)) return { mark: blank, rivals: marks, problem: "Markers disagree. Keep one, or mark it again." };
    if (all.length && !marks.length) {
      return { mark: blank, rivals: all, problem: "This mark may be for an earlier answer. Keep it, or mark again." };
    }
    const mark = { ...blank, ...marks[0], reason: tidy([...new Set(marks.map((m) => m.reason))].join(" ")) };
    return { mark, ...this.total(question, mark) };
  }

  total(question, mark) {
    if (mark.points === null && !mark.remarks.length) return {};
    const usesStart = mark.points === null && this.remark(question, START).some((form) => form.points !== null);
    const remarks = [...(usesStart ? [START] : []), ...mark.remarks].map((id) => this.remark(question, id));
    if (remarks.some((forms) => clash(forms) || (forms[0]?.points ?? null) === null)) {
      return { problem: "It has a remark that needs a decision, below." };
    }
    const terms = [...(usesStart ? [] : [mark.points ?? question.worth]), ...remarks.map((forms) => forms[0].points)];
    const sum = rounded(terms.reduce((a, b) => a + b));
    return { terms, sum, total: Math.min(Math.max(sum, 0), question.worth) };
  }

  // The text of marks.csv. An unmarked answer gets an empty row, to fill in with a spreadsheet.
  send({ questions, columns, format }) {
    const empty = questions.flatMap((question) =>
      question.answers
        .map(({ student, fingerprint }) => ({ question: question.id, student, answer: fingerprint }))
        .filter((row) => !this.standing(keyOf(row)).length),
    );
    const cell = (value) => {
      if (typeof value === "number") return value;
      const text = [value ?? ""].flat().join(" ");
      return `"${text.replace(/^(?='*\s*[=+\-@])/, "'").replaceAll('"', '""')}"`; // text is no formula
    };
    const entries = this.all().toSorted((a, b) => Boolean(a.student) - Boolean(b.student));
    const rows = [...entries, ...empty].map((row) => columns.map((name) => cell({ ...row, format }[name])));
    for (const entry of this.unsent()) this.keep({ ...entry, unsent: false });
    return `\ufeff${[columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
  }
}
