"""`mrlab gradescope`: build a Gradescope autograder for an assignment."""

import argparse
import math
import sys
from pathlib import Path

from mrlab.cli.options import add_limit_options, limit_options
from mrlab.errors import InputError
from mrlab.grading.gradescope.autograder import OWN_MEMORY, GradescopeSettings
from mrlab.grading.gradescope.packing import TIMEOUTS, is_time_enough, pack
from mrlab.grading.notebooks.assignment import Assignment, total
from mrlab.grading.scoring.releasing import prove


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="the notebook with solutions and tests")
    add("-o", "--output", type=Path, required=True, help="the zip to write")
    add("--minutes", type=float, help="your timeout on Gradescope (10, or more for slow tests)")
    add("--allow-network", action="store_true", help="let confined notebooks use the network")
    add_limit_options(parser)


def main(args: argparse.Namespace) -> None:
    if args.output.suffix != ".zip":
        raise InputError(f"{args.output} should be a zip's name. End it with .zip.")
    if args.minutes is not None and not 0 < args.minutes <= TIMEOUTS[-1]:
        raise InputError(f"--minutes must be above 0, and Gradescope allows up to {TIMEOUTS[-1]}.")
    proof = prove(args.source, **limit_options(args))
    minutes = [args.minutes] if args.minutes else TIMEOUTS
    choices = [GradescopeSettings(choice, args.allow_network) for choice in minutes]
    settings = next((choice for choice in choices if is_time_enough(proof, choice)), choices[-1])
    pack(proof, settings, args.output)
    print(f"Wrote {args.output}. Upload it to a programming assignment, and choose:\n")
    for name, value in _to_choose(proof.full, settings).items():
        print(f"  {name:<20}{value}")
    warnings = list(proof.warnings)
    if not is_time_enough(proof, settings):
        seconds = settings.deadline(proof.full).for_each_test
        warnings.append(
            f"If other tests hang, a test gets only {seconds:.0f} s, and a right answer may need "
            "more. Raise --minutes, or make the slow tests smaller."
        )
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _to_choose(assignment: Assignment, settings: GradescopeSettings) -> dict[str, str]:
    by_hand = [question.id for question in assignment.questions if question.by_hand]
    gigabytes = math.ceil((assignment.limits.memory + OWN_MEMORY) / 1024 * 10) / 10
    return {
        "Autograder points": f"{total(test.points for test in assignment.automatic):g}",
        "Manual grading": f"on, for {', '.join(by_hand)}" if by_hand else "off",
        "Base image": "Ubuntu 22.04 or later",
        "Timeout": f"{settings.minutes:g} minutes",
        "Container": f"at least 1 CPU and {gigabytes:g} GB. In a smaller one, notebooks get less "
        f"than their {assignment.limits.memory:,.0f} MB",
    }
