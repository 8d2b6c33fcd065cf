"""The `mrlab` command. Each subcommand is a module with `configure(parser)` and `main(args)`."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from mrlab.errors import MrlabError

_COMMANDS = {
    "lab": "copy the lessons to a folder and open them in JupyterLab",
    "progress": "show which exercises you have passed, and where to go on",
    "site": "write the lessons as web pages that need no kernel",
    "run": "run the job that a Python file defines",
    "check": "look for bugs that only a cluster would show",
    "streaming": "run a Hadoop Streaming job, with Hadoop's own flags",
    "replay": "turn a saved trace into a web page that plays it",
    "quiz": "write printable quizzes with a key, and a file for Canvas",
    "new": "start an assignment from a small example",
    "release": "make the students' copy of an assignment",
    "validate": "score a notebook on its visible tests",
    "grade": "grade a class's submissions",
    "gradescope": "build a Gradescope autograder for an assignment",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="mrlab", description="Learn MapReduce and GFS.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # load only the command that was asked for
            command = import_module(f"mrlab.cli.{name}")
            command.configure(subparser)
            subparser.set_defaults(main=command.main)
    args, unknown = parser.parse_known_args(words or ["--help"])
    if "words" in args:  # the command's job may have options of its own
        args.words = words[1:]
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # reports quote text that a terminal may lack
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return args.main(args) or 0
    except MrlabError as error:
        print(f"mrlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("mrlab: interrupted", file=sys.stderr)
        return 130
