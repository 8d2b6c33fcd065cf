"""Whatever a user passes as `data`, as a Source."""

import io
import os
import sys
from collections.abc import Iterable, Mapping
from itertools import chain, count, islice
from typing import Any

from mrlab.display import short
from mrlab.errors import InputError
from mrlab.inputs.files import is_url
from mrlab.inputs.finding import Paths, absolute, find_files
from mrlab.inputs.joining import NamedSource
from mrlab.inputs.memory import MemorySource, canonical
from mrlab.inputs.parts import is_output_folder, read_parts
from mrlab.inputs.readers import read_csv, read_jsonl, read_text
from mrlab.inputs.source import Source

MAX_GENERATED_RECORDS = 5_000_000  # so that an endless generator is an error, not a dead kernel

_READERS = {
    **dict.fromkeys([".csv", ".tsv"], read_csv),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_jsonl),
}


def named(**inputs: Any) -> Source:
    """Several inputs for one job, as a join needs. Each key becomes `(name, key)`.

    >>> list(named(pets={"Ada": "cat"}, towns={"Ada": "Leeds"}))
    [(('pets', 'Ada'), 'cat'), (('towns', 'Ada'), 'Leeds')]
    """
    if not inputs:
        raise InputError("named() needs inputs with names, as in named(left=..., right=...).")
    sources = {}
    for name, data in inputs.items():
        try:
            sources[name] = as_source(data)
        except InputError as error:
            raise InputError(f"In named({name}=...): {error}") from None
    return NamedSource(sources)


def as_source(data: Any) -> Source:
    """The Source for any kind of `data` that a job takes."""
    if isinstance(data, Source):
        return data
    if hasattr(type(data), "as_source"):  # an earlier run, or a chain of them
        return data.as_source()
    if isinstance(data, str | os.PathLike):
        return _from_path(data)
    if is_gfs_file(data):
        from mrlab.inputs.gfs_files import GfsSource

        return GfsSource(data)
    pandas = sys.modules.get("pandas")  # if it is not loaded, this is no DataFrame
    if pandas and isinstance(data, pandas.DataFrame):
        return _from_frame(data)
    if pandas and isinstance(data, pandas.Series):
        return _from_series(data)
    if isinstance(data, Mapping):
        return MemorySource(list(data.items()))
    if isinstance(data, io.TextIOBase):
        return _from_open_file(data)
    if isinstance(data, Iterable) and not isinstance(data, bytes | bytearray | io.IOBase):
        return _from_items(_listed(data))
    if callable(data):
        name = getattr(data, "__name__", "it")
        raise InputError(f"The data is a function, not its result. Call it: write {name}().")
    raise InputError(
        f"{short(data)} cannot be a job's data. Pass a path, a list of lines or of (key, value) "
        "pairs, a dict, a DataFrame, an earlier run, or a reader such as read_text('words.txt')."
    )


def is_gfs_file(thing: Any) -> bool:
    gfs = sys.modules.get("mrlab.gfs")  # which only those who use it should wait for
    return gfs is not None and isinstance(thing, gfs.File)


def _from_path(path: str | os.PathLike[str]) -> Source:
    try:
        return read_parts(path) if is_output_folder(absolute(path)) else by_extension(path)
    except InputError as error:
        if not isinstance(path, str) or os.path.exists(path) or _looks_like_a_path(path):
            raise
        cause = f"There is no file {short(path)}." if len(path.split()) != 1 else error
        raise InputError(
            f"{cause} Text given as data is taken for a path. To use the text itself, pass a "
            "list of lines: [text], or text.splitlines()."
        ) from None


def _looks_like_a_path(text: str) -> bool:
    has_extension = os.path.splitext(text)[1][1:].isalnum()
    return "\n" not in text and (has_extension or is_url(text) or "*" in text)


def by_extension(paths: Paths) -> Source:
    files = find_files(paths)
    examples = {_READERS.get(file.extension, read_text): file.name for file in reversed(files)}
    if len(examples) > 1:
        raise InputError(
            f"The input mixes kinds of file: {' and '.join(sorted(examples.values()))}. Choose "
            "one kind with a pattern such as 'data/*.csv', name the reader, as in read_text(...), "
            "or give each kind a name with named(...)."
        )
    [reader] = examples
    return reader(paths)


def _from_frame(frame: Any) -> Source:
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The DataFrame has two columns called {twice!r}. Rename one of them.")
    frame = _with_index_as_columns(frame)
    rows = frame.to_dict("records") if len(frame.columns) else [{} for _ in frame.index]
    return MemorySource(list(enumerate(rows, 1)), "row")


def _with_index_as_columns(frame: Any) -> Any:
    """An index holds data, unless it only numbers the rows or repeats a column."""
    if _is_row_numbers(frame.index):
        return frame
    levels = []
    taken = set(frame.columns.get_level_values(0))
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        if name in list(frame.columns) and labels.to_series(index=frame.index).equals(frame[name]):
            continue
        # A level that has no name of its own gets the one that `reset_index` would give it.
        usual = "index" if frame.index.nlevels == 1 else f"level_{level}"
        choices = chain([name, usual], (f"level_{n}" for n in count()))
        name = next(choice for choice in choices if choice is not None and choice not in taken)
        taken.add(name)
        levels.append(labels.rename(name))
    return frame.set_index(levels).reset_index() if levels else frame


def _is_row_numbers(index: Any) -> bool:
    return index.name is None and index.dtype.kind == "i"


def _from_series(series: Any) -> Source:
    if _is_row_numbers(series.index):
        return MemorySource(list(enumerate(series.tolist(), 1)), "row")
    return MemorySource(list(zip(series.index.tolist(), series.tolist(), strict=True)))


def _from_open_file(file: Any) -> Source:
    try:
        lines = [line.rstrip("\r\n") for line in _listed(file)]
    except (ValueError, OSError) as error:
        raise InputError(f"The open file cannot be read ({error}). Pass its path.") from None
    return _from_items(lines)


def _listed(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, list | tuple):
        return list(items)
    if isinstance(items, set | frozenset):  # their own order changes with the hash seed
        plain = {type(item) for item in items} in ({str}, {int})
        return sorted(items, key=None if plain else canonical)
    listed = list(islice(items, MAX_GENERATED_RECORDS + 1))
    if len(listed) > MAX_GENERATED_RECORDS:
        raise InputError(
            f"The data has more than {MAX_GENERATED_RECORDS:,} records, which is the limit for a "
            "generator, since they must all be held in memory. Write them to a file, and pass that."
        )
    return listed


def _from_items(items: list[Any]) -> Source:
    kinds = set(map(type, items))
    if any(issubclass(kind, Source) or hasattr(kind, "as_source") for kind in kinds):
        raise InputError("To give a job several inputs, name them: named(left=..., right=...).")
    if any(issubclass(kind, os.PathLike) for kind in kinds):
        return by_extension(items)
    if all(issubclass(kind, tuple | list) for kind in kinds) and set(map(len, items)) <= {2}:
        return MemorySource(items if kinds == {tuple} else list(map(tuple, items)))
    if any(issubclass(kind, tuple) for kind in kinds):
        _refuse_some_pairs(items)
    noun = "line" if all(issubclass(kind, str) for kind in kinds) else "item"
    return MemorySource(list(enumerate(items, 1)), noun)


def _refuse_some_pairs(items: list[Any]) -> None:
    is_pair = [isinstance(item, tuple | list) and len(item) == 2 for item in items]
    if any(is_pair):
        pair, other = is_pair.index(True), is_pair.index(False)
        raise InputError(
            f"Item {pair + 1} of the data is a (key, value) pair, {short(items[pair])}, but item "
            f"{other + 1} is not: {short(items[other])}. Make every item a pair. To have whole "
            "items as the values, pass enumerate(data, 1)."
        )
