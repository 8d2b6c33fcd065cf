"""Programs in the parts of mapper, combiner and reducer.

A program buffers what it reads and writes, so nobody can tell which input line gave which output
line. These classes do not pretend to: each call only saves its lines, and every pair comes from
`close()`, which runs the program over them all.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.mapreduce.spills import Entry
from mrlab.streaming.lines import CHUNK_BYTES, chunks_of, to_bytes, to_text
from mrlab.streaming.program import Program, task_properties
from mrlab.streaming.text_input import TextInput
from mrlab.tasks.context import current_context, current_order


def line_for(key: Any, value: Any, separator: str) -> str:
    """A mapper is given lines without their positions. Any other record is given whole."""
    if isinstance(value, bytes):
        value = to_text(value)
    if isinstance(value, str) and (type(key) is int or _file_of(key)):
        return value
    if isinstance(value, tuple) and _file_of(key):  # an input format that passes its keys on
        return separator.join(map(str, value))
    return f"{key}{separator}{value}"


def _file_of(key: Any) -> str | None:
    is_position = type(key) is tuple and len(key) == 2 and type(key[1]) is int
    return key[0] if is_position and type(key[0]) is str else None


def spool() -> IO[bytes]:
    """A file for a program's input, which may be larger than memory."""
    context = current_context.get()
    file = tempfile.TemporaryFile(dir=context.folder if context else None)  # noqa: SIM115 - close() closes it
    return context.cleanup.enter_context(file) if context else file


def _lines_of(key: str, values: Iterable[str], separator: str) -> Iterator[bytes]:
    start, values = key + separator, iter(values)
    while batch := list(islice(values, 1024)):
        yield to_bytes(start + f"\n{start}".join(batch) + "\n")


class Mapper:
    def __init__(self, program: Program, source: TextInput | None) -> None:
        self._program, self._source, self._input = program, source, spool()
        # On Hadoop a mapper never sees two files. mrlab's own splits may span several, so the
        # program is started again for each: here are its first key and its place in the spool.
        self._files: list[tuple[Any, int]] = []
        self._file: str | None = None

    def __call__(self, key: Any, value: Any) -> tuple[()]:
        file = _file_of(key) if isinstance(value, str) else self._file
        if file != self._file or not self._files:
            self._file = file
            self._files.append((key, self._input.tell()))
        self._input.write(to_bytes(line_for(key, value, self._program.separator) + "\n"))
        return ()

    def close(self) -> Iterator[Pair]:
        return chain.from_iterable(map(self._program.fields.pairs, self._output()))

    def _output(self) -> Iterator[bytes]:
        files = self._files or [(None, 0)]  # a program is run even for an empty split
        ends = [start for _, start in files[1:]] + [self._input.tell()]
        with self._input:
            for (key, start), end in zip(files, ends, strict=True):
                yield from self._program.run(self._between(start, end), self._about(key))

    def _between(self, start: int, end: int) -> Iterator[bytes]:
        self._input.seek(start)
        for offset in range(start, end, CHUNK_BYTES):
            yield self._input.read(min(CHUNK_BYTES, end - offset))

    def _about(self, first_key: Any) -> dict[str, object]:
        if not self._source:
            return {"mapreduce.map.input.file": _file_of(first_key) or ""}
        order = current_order.get()
        index = int(order.task.partition("-")[2]) if order else self._source.owner(first_key)
        split = self._source.ranges[index]
        return task_properties("map", index) | {
            "mapreduce.map.input.file": "file:/" + split.file.path.as_posix().removeprefix("/"),
            "mapreduce.map.input.start": split.start,
            "mapreduce.map.input.length": split.size,
        }


class Reducer:
    def __init__(self, program: Program) -> None:
        self._program, self._separator, self._input = program, program.separator, spool()
        self._bare: list[str] = []  # a few of the keys that came with no value

    def __call__(self, key: str, values: Iterable[str]) -> tuple[()]:
        bare = to_bytes(f"{key}{self._separator}\n")
        for lines in _lines_of(key, values, self._separator):
            self._input.write(lines)
            if lines.startswith(bare) and len(self._bare) < 2 and key not in self._bare:
                self._bare.append(key)
        return ()

    def close(self) -> Iterator[Pair]:
        with self._input:
            had_input = self._input.tell() > 0
            self._input.seek(0)
            for block in self._program.run(chunks_of(self._input), {}, self._hint(had_input)):
                if had_input:  # Hadoop starts to collect output with the first key
                    yield from self._program.fields.pairs(block)

    def _hint(self, had_input: bool) -> str:
        if not had_input:
            return "No key came to this reducer. It must work with an empty input too."
        return bare_keys_hint(self._bare, self._separator)


def bare_keys_hint(keys: list[str], separator: str) -> str:
    if not keys:
        return ""
    return (
        f"It was given keys with no value, such as {' and '.join(short(k, 40) for k in keys)}. "
        f"Every line that the mapper prints is data, split at {separator!r}: send debugging to "
        "standard error."
    )


class Combiner:
    """The program is run once for each partition of each spill, as on Hadoop."""

    def __init__(self, program: Program, order: Callable[[str], Any]) -> None:
        self._program, self._separator, self._order = program, program.separator, order

    def __call__(self, key: str, values: Iterable[str]) -> Iterator[Pair]:
        return self._pairs([(key, list(values))])

    def combine_run(self, entries: list[Entry]) -> list[Entry]:
        """A map task looks for this method, so that it need not start a process for each key."""
        combined = defaultdict(list)
        for key, value in self._pairs(entries):
            combined[key].append(value)
        # The merge relies on sorted runs, and the program may have written in any order.
        return sorted(combined.items(), key=lambda entry: (self._order(entry[0]), entry[0]))

    def _pairs(self, entries: list[Entry]) -> Iterator[Pair]:
        bare = list(islice((key for key, values in entries if values[:1] == [""]), 2))
        with spool() as lines:
            for key, values in entries:
                lines.writelines(_lines_of(key, values, self._separator))
            lines.seek(0)
            hint = bare_keys_hint(bare, self._separator)
            for block in self._program.run(chunks_of(lines), {}, hint):
                yield from self._program.fields.pairs(block)
