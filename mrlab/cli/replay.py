"""`mrlab replay`: turn a saved trace into one web page that plays it."""

import argparse
import sys
from pathlib import Path

from mrlab import widgets
from mrlab.errors import InputError
from mrlab.trace import Trace
from mrlab.widgets.base import Replay
from mrlab.widgets.shuffle.words import TERMS


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("trace", metavar="TRACE", help="a file from trace.save(path) or `mrlab run --trace`")
    add("-o", "--output", metavar="FILE.html", help="the page (default: beside the trace)")
    add("--labels", choices=list(TERMS), help="the words that a job's story is told in")


def main(args: argparse.Namespace) -> None:
    trace = Trace.load(args.trace)
    page = Path(args.output or Path(args.trace).with_suffix(".html"))
    if page.exists() and page.samefile(args.trace):
        raise InputError(f"The page would replace the trace, {page}. Name another file with -o.")
    view = _view_of(trace, args.labels)
    view.save_html(page)
    print(f"{repr(view)[1:-1]}. Open {page} in a browser.", file=sys.stderr)


def _view_of(trace: Trace, labels: str | None) -> Replay:
    if trace.kind == "job":
        return widgets.Shuffle(trace, labels=labels or "mapreduce")
    if labels:
        raise InputError(f"--labels is for a job, and this is a {trace.kind} trace. Leave it out.")
    if trace.kind == "gfs":
        return widgets.Gfs(trace)
    plot = "mrlab.plots.timeline(trace)" if trace.kind == "simulation" else "trace"
    raise InputError(
        f"A {trace.kind} trace has no records or replicas to play. To look at it, run "
        f"`trace = mrlab.Trace.load(path)` and then `{plot}` in a notebook."
    )
