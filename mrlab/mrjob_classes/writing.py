"""The output as mrjob writes it: a line for each pair, by the job's OUTPUT_PROTOCOL."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mrlab.contract import Pair
from mrlab.mrjob_classes.instance import TaskInstance
from mrlab.mrjob_classes.outline import StepOutline
from mrlab.mrjob_classes.protocols import LineCodec
from mrlab.outputs.folder import SUCCESS, PartFolder


def output_lines(last: StepOutline, pairs: Iterable[Pair]) -> Iterator[bytes]:
    codec = _output_codec(last)
    return (codec.output_line(key, value) + b"\n" for key, value in pairs)


def _output_codec(last: StepOutline) -> LineCodec:
    _, role = last.places[-1]
    with TaskInstance(last, role) as task:
        return task.outlet(role)


class ProtocolFolder(PartFolder):
    def __init__(self, path: Any, last: StepOutline) -> None:
        super().__init__(path)
        self._last = last

    def encoded(self, pairs: Iterable[Pair]) -> Iterator[bytes]:
        return output_lines(self._last, pairs)

    def decoded(self, path: Path) -> Iterator[Pair]:
        codec = _output_codec(self._last)
        with path.open("rb") as lines:
            yield from (codec.output_pair(line.removesuffix(b"\n")) for line in lines)

    def mark_complete(self) -> None:
        Path(self.path, SUCCESS).touch()  # empty, as Hadoop's is: the lines are not mrlab's own
