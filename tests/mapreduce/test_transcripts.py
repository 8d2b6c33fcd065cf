"""The coordinator alone, as a conversation.

In each transcript `>` is an event, and the lines under it are all the commands that it must bring.
`map-0.1@a` is attempt 1 at map-0, on worker a.
"""

import dataclasses
import re
from pathlib import Path

import pytest

from mrlab.mapreduce import messages
from mrlab.mapreduce.coordinator import Coordinator
from mrlab.policies import Paper

TRANSCRIPTS = sorted(Path(__file__).with_name("transcripts").glob("*.txt"))
ATTEMPT = re.compile(r"([a-z]+-\d+)\.(\d+)@(\w+)")


def parsed(text):
    return eval(ATTEMPT.sub(r"AttemptId('job', '\1', \2, '\3')", text), vars(messages).copy())


def written(command):
    def field(value):
        if isinstance(value, messages.AttemptId):
            return f"{value.task}.{value.number}@{value.worker}"
        return repr(value.text if isinstance(value, messages.JobFailure) else value)

    values = {f.name: getattr(command, f.name) for f in dataclasses.fields(command)}
    values = {name: value for name, value in values.items() if value not in (None, False)}
    shown = [name if value is True else field(value) for name, value in values.items()]
    return f"{type(command).__name__}({', '.join(shown)})"


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_transcript(path):
    lines = [line for line in path.read_text().splitlines() if line and line[0] != "#"]
    coordinator, heard, now = Coordinator(parsed(lines[0]), Paper()), lines[:1], 0.0
    for line in lines[1:]:
        if line.startswith("at "):
            heard, now = [*heard, line], float(line.split()[1])
        elif line.startswith("> "):
            commands = coordinator.step(parsed(line[2:]), now)
            heard += [line, *(f"    {written(command)}" for command in commands)]
    assert heard == lines


def test_every_message_is_frozen():
    kinds = [kind for kind in vars(messages).values() if dataclasses.is_dataclass(kind)]
    assert len(kinds) > 20
    assert all(kind.__dataclass_params__.frozen for kind in kinds)
