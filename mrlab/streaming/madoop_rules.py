"""The rules of madoop, Michigan's small Hadoop, for homework that was written for it.

madoop treats a line as a line, and not as a key and a value. It sorts whole lines, adds no tab to
a line that has none, and lets a script choose a reducer for each line. Two lines with one key may
then go to two reducers. So in the shuffle a key is (the text before the tab, the reducer), and a
line with no tab has the value None.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import IO, Any

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import JobError
from mrlab.job import Job
from mrlab.outputs.folder import PartFolder, part_name
from mrlab.streaming import properties as names
from mrlab.streaming import roles
from mrlab.streaming.lines import chunks_of, lines_in, to_bytes, whole_lines
from mrlab.streaming.program import Program
from mrlab.streaming.text_input import TextInput

# Four reducers, and a map task for each file, or for each 10 MB of a larger one.
DEFAULTS = {names.REDUCES: "4", names.MAPS: "1", names.BLOCK_SIZE: str(10 * 2**20)}
_RULE = "A partitioner prints one line for each line that it reads: the number of its reducer."

Routed = tuple[str, int]  # a line's key, and its reducer


def job_of(
    mapper: Program,
    partitioner: Program | None,
    reducer: Program,
    *,
    source: TextInput | None,
    partitions: int,
    name: str,
) -> Job:
    return Job(
        partial(LineMapper, mapper, source, partitioner, partitions),
        partial(LineReducer, reducer),
        partitioner=reducer_in_key,
        partitions=partitions,
        sort_key=_start_of_line,
        group_key=_text,  # so that run.why("apple") finds the key
        name=name,
    )


def reducer_in_key(key: Routed, partitions: int) -> int:
    return key[1] % partitions  # `check` tries fewer reducers too


def _text(key: Routed) -> str:
    return key[0]


def _start_of_line(key: Routed) -> bytes:
    return to_bytes(key[0] + "\t")


def _pair(line: str) -> tuple[str, str | None]:
    key, tab, value = line.partition("\t")
    return key, value if tab else None


def _line(key: str, value: str | None) -> bytes:
    return to_bytes(f"{key}\n" if value is None else f"{key}\t{value}\n")


def _lines(blocks: Iterable[bytes]) -> Iterator[str]:
    return chain.from_iterable(map(lines_in, blocks))


def _reread(file: IO[bytes]) -> Iterator[str]:
    file.seek(0)
    return _lines(whole_lines(chunks_of(file), "A program's output"))


def md5_partition(line: str, partitions: int) -> int:
    """madoop's own partitioner. If a line has no tab, its line break is a part of its key."""
    key = to_bytes((line + "\n").partition("\t")[0])
    return int.from_bytes(hashlib.md5(key, usedforsecurity=False).digest()) % partitions


class LineMapper(roles.Mapper):
    """Runs the mapper, and then the partitioner over all that the mapper wrote."""

    def __init__(
        self,
        program: Program,
        source: TextInput | None,
        partitioner: Program | None,
        partitions: int,
    ) -> None:
        super().__init__(program, source)
        self._partitioner, self._partitions = partitioner, partitions

    def __call__(self, key: Any, value: Any) -> tuple[()]:
        # The output of an earlier job may have lines with no tab.
        return super().__call__(0, str(key)) if value is None else super().__call__(key, value)

    def close(self) -> Iterator[Pair]:
        if not self._files:  # madoop runs no mapper on an empty file
            self._input.close()
            return
        for line, partition in self._routed(_lines(self._output())):
            key, value = _pair(line)
            yield (key, partition), value

    def _routed(self, lines: Iterator[str]) -> Iterator[tuple[str, int]]:
        if not self._partitioner:
            yield from ((line, md5_partition(line, self._partitions)) for line in lines)
            return
        with roles.spool() as asked, roles.spool() as answered:
            asked.writelines(to_bytes(line + "\n") for line in lines)
            asked.seek(0)
            # All of it first: if the script fails, that says more than its missing answers do.
            answered.writelines(self._partitioner.run(chunks_of(asked), {}))
            for line, answer in zip_longest(_reread(asked), _reread(answered)):
                yield line, self._checked(line, answer)

    def _checked(self, line: str | None, answer: str | None) -> int:
        who, most = f"The partitioner {self._partitioner}", self._partitions - 1
        if line is None:
            raise JobError(f"{who} printed more lines than it read. {_RULE}")
        if answer is None:
            raise JobError(f"{who} printed fewer lines than it read. {_RULE}")
        try:
            partition = int(answer)
        except ValueError:
            raise JobError(
                f"{who} printed {short(answer)} for the line {short(line)}. {_RULE} "
                "Send debugging to standard error."
            ) from None
        if not 0 <= partition <= most:
            raise JobError(
                f"{who} chose reducer {short(partition)} for the line {short(line)}, but they are "
                f"numbered from 0 to {most}. Its last argument says how many there are: take the "
                "remainder on dividing by that. Or raise -numReduceTasks."
            )
        return partition


class LineReducer:
    def __init__(self, program: Program) -> None:
        self._program, self._input = program, roles.spool()
        self._bare: list[str] = []  # a few of the lines that have no tab

    def __call__(self, key: Routed, values: Iterable[str | None]) -> tuple[()]:
        lines = sorted(_line(key[0], value) for value in values)
        self._input.writelines(lines)
        if b"\t" not in lines[-1] and len(self._bare) < 2:
            self._bare.append(key[0])
        return ()

    def close(self) -> Iterator[Pair]:
        with self._input:
            if self._input.tell():  # madoop runs no reducer on an empty input
                self._input.seek(0)
                hint = roles.bare_keys_hint(self._bare, "\t")
                yield from map(_pair, _lines(self._program.run(chunks_of(self._input), {}, hint)))


class LineOutput(PartFolder):
    """Each line as the reducer wrote it, and no `_SUCCESS`."""

    def __init__(self, path: Any) -> None:
        super().__init__(path)
        self._moved: dict[int, int | None] = {}  # the number of each reducer's file, if it has one

    def encoded(self, pairs: Iterable[Pair]) -> Iterator[bytes]:
        return (_line(key, value) for key, value in pairs)

    def decoded(self, path: Path) -> Iterator[Pair]:
        with path.open("rb") as file:
            yield from map(_pair, _reread(file))

    def mark_complete(self) -> None:
        return

    def close_gaps(self, received: list[int]) -> None:
        """Only the reducers that received a line have a file, and those are numbered from 0."""
        kept = 0
        for index, lines in enumerate(received):
            if lines:
                os.replace(self.part(index), Path(self.path, part_name(kept)))
            else:
                self.part(index).unlink()
            self._moved[index] = kept if lines else None
            kept += bool(lines)

    def part(self, index: int) -> Path:
        number = self._moved.get(index, index)
        return Path(os.devnull) if number is None else super().part(number)
