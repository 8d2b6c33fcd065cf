"""`mrlab replay`: turn a saved trace into one web page that plays it."""

import argparse
import sys
from pathlib import Path

from mrlab import widgets
from mrlab.errors import InputError
from mrlab.trace import Trace
from mrlab.widgets.base import Playable
from mrlab.widgets.shuffle.captions import TERMS


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("trace", metavar="TRACE", help="a file from trace.save(path) or `mrlab run --trace`")
    add("-o", "--output", metavar="FILE.html", help="the page (default: beside the trace)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--labels", choices=list(TERMS), help="the words that a job's shuffle is told in")
    add("--control-room", action="store_true", help="play a job's workers, not its records")


def main(args: argparse.Namespace) -> None:
    trace = Trace.load(args.trace)
    page = Path(args.output or Path(args.trace).with_suffix(".html"))
    if page.exists() and page.samefile(args.trace):
        raise InputError(f"The page would replace the trace, {page}. Name another file with -o.")
    view = _view_of(trace, args.labels, args.control_room)
    view.save_html(page)
    print(f"{repr(view)[1:-1]}. Open {page} in a browser.", file=sys.stderr)


def _view_of(trace: Trace, labels: str | None, control_room: bool) -> Playable:
    if trace.kind == "job" and not control_room:
        if trace.about.get("status") != "done":
            raise InputError(
                "This job did not run to its end, so it has no shuffle to play. "
                "Add --control-room to watch how far it got."
            )
        return widgets.Shuffle(trace, labels=labels or "mapreduce")
    if labels:
        raise InputError(f"--labels is for a job, and this is a {trace.kind} trace. Leave it out.")
    if trace.kind not in ("gfs", "register"):
        return widgets.ControlRoom(trace)
    if control_room:
        raise InputError("--control-room is for a job, and this is a gfs trace. Leave it out.")
    return widgets.Gfs(trace)
