"""`mrlab grade`: from a class's submissions to grades, feedback and a summary."""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path, PurePosixPath

from mrlab import machine
from mrlab.cli.options import add_limit_options, limit_options
from mrlab.display import Table, plural
from mrlab.errors import InputError, whole_number
from mrlab.grading.gradebook.batch import Batch
from mrlab.grading.gradebook.grades import Grade, Gradebook
from mrlab.grading.notebooks.assignment import Assignment, from_source
from mrlab.grading.notebooks.lesson import from_lesson, is_lesson
from mrlab.grading.notebooks.limits import Limits
from mrlab.grading.notebooks.notebook import Notebook
from mrlab.grading.notebooks.results import GRADER_ERROR, Result
from mrlab.grading.notebooks.scripts import FOLDER, read_source
from mrlab.grading.reports.folder import changed_scores, read_record, write_reports
from mrlab.grading.running.confinement import HINT, Confinement, confine
from mrlab.grading.running.runners import Runners
from mrlab.grading.scoring.releasing import blank_copy, free_points, weak_tests, with_advice
from mrlab.grading.scoring.scores import failures
from mrlab.grading.sheets import number
from mrlab.grading.submissions.choosing import Submission, find_submissions
from mrlab.grading.submissions.files import HandedFile
from mrlab.grading.submissions.roster import enrol, known_names, read_roster


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="the notebook with solutions, a folder of them, or a lesson")
    add("submissions", type=Path, help="a folder or zip of the class's work, such as Canvas's")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the grading folder")
    add("--roster", type=Path, metavar="FILE", help="a CSV of the class, or Canvas's gradebook")
    add(
        "--adjust",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a marker's marks.csv, or a CSV of student, question, points or percent, reason; "
        "may be given again",
    )
    add("--due", metavar="TIME", help='the due date, such as "2026-10-05 17:00 Europe/London"')
    add("--per-day", metavar="COST", help="what each day late costs: 10%%, or 5 points")
    add("--times", type=Path, metavar="FILE", help="a CSV of student, handed in, due")
    add("-j", "--jobs", type=int, metavar="N", help="notebooks to run at once (one for each core)")
    add("--fresh", action="store_true", help="run every notebook again, ignoring saved results")
    add_limit_options(parser)
    add(
        "--allow",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="let notebooks read this file or folder; may be given again",
    )
    add("--allow-network", action="store_true", help="let notebooks use the network")
    add("--unconfined", action="store_true", help="let notebooks do all that you can")


def main(args: argparse.Namespace) -> int:
    # Read everything first, so that a mistake in a spreadsheet is reported before the long wait.
    source = read_source(args.source)
    if is_lesson(source):
        assignment, source = from_lesson(source, args.source, **limit_options(args))
    else:
        assignment = from_source(source, args.source, **limit_options(args))
    _check_output(args, assignment)
    roster = read_roster(args.roster) if args.roster else None
    submissions, ignored = find_submissions(
        args.submissions,
        assignment,
        leave_out=_own_paths(args, assignment),
        known=known_names(roster),
    )
    students = enrol(submissions, roster)
    lateness = {"due": args.due, "per_day": args.per_day, "times": args.times}
    book = Gradebook(assignment, students, adjust=args.adjust, **lateness)
    before = read_record(args.output)
    jobs = _jobs(args.jobs, assignment.limits)
    confinement = None if args.unconfined else _confinement(args, assignment)

    _say(f"Grading {plural(len(submissions), 'submission')} of {assignment.name}, {jobs} at once.")
    with Runners(confinement) as runners:
        batch = Batch(assignment, source, args.output / "results", args.fresh, runners)
        warnings = _try_tests(batch, source, is_confined=confinement is not None)
        results = _grade_all(batch, book, submissions, jobs)

    grades = book.grades(results)
    warnings += _file_warnings(grades, ignored, "script" if assignment.scripts else "notebook")
    warnings = write_reports(
        args.output, book, grades, model=batch.solved, before=before, warnings=warnings
    )
    if changed := list(changed_scores(before, grades)):
        title = f"\n{plural(len(changed), 'score')} changed since the last run:"
        _say(Table(title, ["student", "was", "now", "questions"], changed).text())
    _say(f"\nWrote {args.output / 'grades.csv'}. Start with {args.output / 'summary.html'}.")
    for warning in warnings:
        _say(f"Warning: {warning}", to_errors=True)
    return int(any(GRADER_ERROR in result.statuses for result in results.values()))


def _try_tests(batch: Batch, source: Notebook, *, is_confined: bool) -> list[str]:
    """What the solutions and the blank copy show to be wrong with the tests. It is said at once."""
    warnings = []
    if report := failures(batch.solved):
        warnings.append("The solutions themselves fail here, so these grades may be unfair.")
        paragraphs = [f"Warning: {warnings[0]}", with_advice(report), *[HINT] * is_confined]
        _say("\n\n".join(paragraphs) + "\n", to_errors=True)
    content = blank_copy(batch.assignment, source)
    blank = Submission("", HandedFile(PurePosixPath("blank.ipynb"), (), lambda: content))
    [(_, result, _)] = batch.results([blank], 1)
    faults = [*free_points(result), *weak_tests(batch.assignment, batch.solved)]
    for fault in faults:
        _say(f"Warning: {fault}", to_errors=True)
    return warnings + faults


def _check_output(args: argparse.Namespace, assignment: Assignment) -> None:
    output = args.output.resolve()
    if output.exists() and not output.is_dir():
        raise InputError(f"{args.output} is a file. Give a folder for the grades.")
    if args.submissions.resolve() == output:
        raise InputError(f"{args.output} holds the submissions. Give the grades another folder.")
    subfolders = [assignment.folder / name for name in assignment.subfolders]
    shared = [args.source] if args.source.is_dir() else subfolders
    for path in [args.output, args.submissions, *_sheets(args)]:
        if folder := next((f for f in shared if path.resolve().is_relative_to(f.resolve())), None):
            raise InputError(f"Students' code can read {path}. Keep it outside {folder}.")
    for path in _sheets(args):
        if path.resolve() in (output / "grades.csv", output / "canvas.csv"):
            raise InputError(f"Grading would overwrite {path}. Rename that file.")


def _sheets(args: argparse.Namespace) -> list[Path]:
    return [*filter(None, [args.roster, args.times]), *args.adjust]


def _confinement(args: argparse.Namespace, assignment: Assignment) -> Confinement:
    notebooks = args.source.glob("*.ipynb") if args.source.is_dir() else []
    private = [args.source, *notebooks, args.submissions, args.output, *_sheets(args)]
    scripts = bool(assignment.scripts)
    private += [assignment.folder / name for name in (FOLDER, "hidden")] * scripts
    return confine(private=private, allow=args.allow, network=args.allow_network, scripts=scripts)


def _own_paths(args: argparse.Namespace, assignment: Assignment) -> list[Path]:
    """What is the instructor's, and so no submission even if it lies among them."""
    paths = [args.source, *_sheets(args)]
    paths += [assignment.folder / name for name in assignment.subfolders]
    paths += [assignment.folder / FOLDER] * bool(assignment.scripts)
    if not args.submissions.resolve().is_relative_to(args.output.resolve()):
        paths.append(args.output)
    return paths


def _jobs(asked: int | None, limits: Limits) -> int:
    if asked is not None:
        return whole_number("--jobs", asked, least=1)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(cores, int(machine.memory() / 2**20 / limits.memory)))


def _grade_all(
    batch: Batch, book: Gradebook, submissions: list[Submission], jobs: int
) -> dict[str, Result]:
    results: dict[str, Result] = {}
    count, width = len(submissions), max(len(s.student) for s in submissions)
    try:
        with closing(batch.results(submissions, jobs)) as finished:
            for submission, result, cached in finished:
                results[submission.student] = result
                result = book.for_student(submission.student, result)
                statuses = result.statuses + ["late"] * submission.late
                statuses += [note.status for note in submission.notes]
                remarks = "; ".join(dict.fromkeys(statuses)) or "ok"
                _say(
                    f"[{len(results):>{len(str(count))}}/{count}] {submission.student:<{width}}"
                    f"  {number(result.score):>5}  {remarks}{' (cached)' if cached else ''}"
                )
    except KeyboardInterrupt:
        _say(f"\n{len(results)} of {count} are done. The same command goes on from here.")
        raise
    return results


def _file_warnings(grades: list[Grade], ignored: list[str], wanted: str) -> list[str]:
    warnings = []
    if failed := [g.student.name for g in grades if GRADER_ERROR in g.result.statuses]:
        warnings.append(f"The grader itself failed on {', '.join(failed)}. Grade again to retry.")
    handed_in = (grade.student.submission for grade in grades)
    warnings += dict.fromkeys(doubt for one in handed_in if one for doubt in one.doubts)
    if ignored:
        names = ", ".join(ignored[:5]) + ", ..." * (len(ignored) > 5)
        warnings.append(f"Skipped {plural(len(ignored), 'file')} with no {wanted}: {names}")
    return warnings


def _say(text: str, *, to_errors: bool = False) -> None:
    """Print names that came from students, without control codes."""
    text = "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
    print(text, file=sys.stderr if to_errors else sys.stdout, flush=True)
