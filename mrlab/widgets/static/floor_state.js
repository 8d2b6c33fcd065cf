// How a job stands at any moment, worked out from the tables that control_room/tables.py writes.
//
// Tasks are numbered, maps first. Whatever happens is dated by a step and a time.

import { clamp, lerp, sum } from "./draw.js";

export class Job {
  constructor(scene) {
    const { workers, jobs } = scene;
    const numbered = () => Array.from({ length: workers }, (_, n) => `worker-${n}`);
    const tasks = (kind) =>
      jobs.flatMap((job) => Array.from({ length: job[kind] }, (_, index) => ({ job: job.name, index })));
    const table = (name) =>
      scene[name].map((row) => Object.fromEntries(scene.columns[name].map((column, n) => [column, row[n]])));
    this.workers = Array.isArray(workers) ? workers : numbered();
    this.slow = new Set(scene.slow);
    this.maps = sum(jobs.map((job) => job.maps));
    this.reduces = sum(jobs.map((job) => job.reduces));
    this.tasks = [...tasks("maps"), ...tasks("reduces")];
    this.byStudent = Boolean(scene.attributes);
    this.shared = jobs.length > 1;
    this.steps = scene.steps;
    this.end = scene.end;
    this.conditions = table("conditions");
    this.attempts = table("attempts").map((row) => ({ start: row.began[1], end: row.ended?.[1], ...row }));
  }

  /** A task is "waiting", "again" (waiting once more), "running" or "complete". */
  at({ index, progress }) {
    const [from, to] = this.steps[index].span;
    const time = progress < 1 ? lerp(from, to, progress) : to;
    const reached = ([step, then]) => step < index || (step === index && then <= time);
    const past = (when) => when !== null && reached(when);
    const tasks = this.tasks.map(() => ({ state: "waiting", current: null }));
    const workers = this.workers.map(() => ({ condition: "up", running: [], disk: [] }));
    for (const attempt of this.attempts) {
      if (!past(attempt.began)) break;
      const task = tasks[attempt.task];
      if (!past(attempt.ended)) {
        const current = { attempt, progress: progressOf(attempt, time), second: Boolean(task.current) };
        workers[attempt.worker].running.push(current);
        task.current ??= current;
        if (task.state !== "complete") task.state = "running"; // a student's coordinator may run it again
      } else if (!attempt.failure && !past(attempt.lost)) {
        task.state = "complete";
        if (attempt.task < this.maps && this.reduces) workers[attempt.worker]?.disk.push(attempt.task);
      } else if (!["outrun", "paused", "cancelled"].includes(attempt.failure)) {
        task.retried = true;
        if (task.state === "waiting") task.state = "again";
      }
    }
    for (const { worker, since, condition } of this.conditions) {
      if (past(since)) workers[worker].condition = condition;
    }
    return { time, past, tasks, workers, maps: tasks.slice(0, this.maps), reduces: tasks.slice(this.maps) };
  }

  /** How many workers have a task, at each of `count` evenly spaced times. */
  busy(count) {
    const working = Array.from({ length: count }, () => new Set());
    const place = (time) => Math.min(count, Math.ceil((count * time) / (this.end || 1) - 0.5));
    for (const { worker, start, pace } of this.attempts) {
      for (let n = Math.max(0, place(start)); n < place(pace.at(-1)[0]); n++) working[n].add(worker);
    }
    return working.map((workers) => workers.size);
  }
}

function progressOf({ start, pace }, time) {
  let [then, score] = [start, 0];
  for (const [next, reached] of pace) {
    if (time < next) return lerp(score, reached, clamp((time - then) / (next - then)));
    [then, score] = [next, reached];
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
