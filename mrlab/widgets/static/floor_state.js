// How a job stands at any moment, worked out from the tables that control_room/tables.py writes.
//
// Tasks are numbered, maps first. Whatever happens is dated by a step and a time.
//   attempts:   [task, worker, is a backup, pace, started at (2), ended at (2), outcome, lost at (2)]
//               A row stops short at what has not happened.
//   conditions: [worker, from (2), condition, the time at which it wears off]

import { clamp, lerp, sum } from "./draw.js";

export const COMMITTED = 1; // the usual outcome, kept short; the others are words

export class Job {
  constructor(scene) {
    const { workers, jobs } = scene;
    const numbered = () => Array.from({ length: workers }, (_, n) => `worker-${n}`);
    const owners = (column) =>
      jobs.flatMap((job) => Array.from({ length: job[column] }, (_, n) => [job[0], n]));
    this.workers = Array.isArray(workers) ? workers : numbered();
    this.slow = new Set(scene.slow);
    this.maps = sum(jobs.map((job) => job[1]));
    this.reduces = sum(jobs.map((job) => job[2]));
    this.tasks = [...owners(1), ...owners(2)].map(([job, index]) => ({ job, index }));
    this.shared = jobs.length > 1;
    this.steps = scene.steps;
    this.end = scene.end;
    this.conditions = scene.conditions;
    this.attempts = scene.attempts.map((row) => {
      const [task, worker, backup, pace, , start, , end, outcome] = row;
      const dates = { began: row.slice(4, 6), ended: row.slice(6, 8), lost: row.slice(9) };
      return { task, worker, backup, pace, start, end, outcome, ...dates };
    });
  }

  /** A task is "waiting", "again" (waiting once more), "running" or "complete". */
  at({ index, progress }) {
    const [from, to] = this.steps[index].span;
    const time = progress < 1 ? lerp(from, to, progress) : to;
    const past = ([step, then]) => step < index || (step === index && then <= time);
    const tasks = this.tasks.map(() => ({ state: "waiting", hand: null }));
    const workers = this.workers.map(() => ({ condition: "up", hands: [], disk: [] }));
    for (const attempt of this.attempts) {
      if (!past(attempt.began)) break;
      const task = tasks[attempt.task];
      if (!past(attempt.ended)) {
        const hand = { attempt, progress: progressOf(attempt, time), second: Boolean(task.hand) };
        workers[attempt.worker].hands.push(hand);
        task.hand ??= hand;
        task.state = "running";
      } else if (attempt.outcome === COMMITTED && !past(attempt.lost)) {
        task.state = "complete";
        if (attempt.task < this.maps && this.reduces) workers[attempt.worker]?.disk.push(attempt.task);
      } else if (!["outrun", "paused", "cancelled"].includes(attempt.outcome)) {
        task.retried = true;
        if (task.state === "waiting") task.state = "again";
      }
    }
    for (const [worker, step, then, condition, until] of this.conditions) {
      if (past([step, then])) workers[worker].condition = until < time ? "up" : condition;
    }
    return { time, past, tasks, workers, maps: tasks.slice(0, this.maps), reduces: tasks.slice(this.maps) };
  }

  /** How many workers have a task, at each of `count` evenly spaced times. */
  busy(count) {
    const working = Array.from({ length: count }, () => new Set());
    const place = (time) => Math.min(count, Math.ceil((count * time) / (this.end || 1) - 0.5));
    for (const { worker, start, pace } of this.attempts) {
      for (let n = Math.max(0, place(start)); n < place(pace.at(-2)); n++) working[n].add(worker);
    }
    return working.map((workers) => workers.size);
  }
}

function progressOf({ start, pace }, time) {
  let [then, score] = [start, 0];
  for (let n = 0; n < pace.length; n += 2) {
    if (time < pace[n]) return lerp(score, pace[n + 1], clamp((time - then) / (pace[n] - then)));
    [then, score] = [pace[n], pace[n + 1]];
  }
  return score;
}

export const count = (tasks, ...states) => tasks.filter((task) => states.includes(task.state)).length;

export function clock(seconds, whole = seconds) {
  const two = (n) => String(n).padStart(2, "0");
  if (whole < 600) return `${seconds.toFixed(whole < 10 ? 2 : 1)} s`;
  if (whole < 3600) return `${Math.floor(seconds / 60)} min ${two(Math.floor(seconds % 60))} s`;
  const minutes = Math.round(seconds / 60);
  const hours = Math.floor(minutes / 60);
  return hours ? `${hours.toLocaleString("en-US")} h ${two(minutes % 60)} min` : `${minutes} min`;
}
