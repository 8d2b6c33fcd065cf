"""Hadoop Streaming's options, turned into an ordinary Job and its input."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mrlab.contract import Function
from mrlab.errors import JobError, whole_number
from mrlab.job import Job
from mrlab.outputs.folder import PartFolder
from mrlab.streaming import built_in, madoop_rules, roles
from mrlab.streaming import properties as names
from mrlab.streaming.commands import read_shipped, words_of
from mrlab.streaming.key_fields import KeyFields, hash_partition, parse_specs
from mrlab.streaming.lines import Fields, to_bytes
from mrlab.streaming.madoop_rules import LineOutput
from mrlab.streaming.program import Program
from mrlab.streaming.properties import Properties, java_class, text_table
from mrlab.streaming.text_input import FORMATS, N_LINE, TEXT, TextInput
from mrlab.streaming.text_output import TextOutput

_LIBRARY = "org.apache.hadoop.mapred.lib"
_CAT = ["python3", "-c", "import shutil, sys; shutil.copyfileobj(sys.stdin, sys.stdout)"]

Command = str | os.PathLike[str] | Sequence[str]
Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Prepared:
    """A job, with its input cut as its properties say."""

    job: Job
    data: Any
    settings: Properties
    madoop: bool

    def folder(self, path: str, *, lazy: bool = False) -> PartFolder:
        """The part files, which are read back with keys as long as those of the last program."""
        if self.madoop:
            return LineOutput(path)
        passed_on = self.job.reducer in (None, built_in.identity_reducer)
        fields = self.settings.output_fields("map" if passed_on else "reduce")
        separator = self.settings[names.OUTPUT_SEPARATOR]
        in_key = fields.in_key if fields.separator == separator else 1
        return TextOutput(path, Fields(separator, in_key), lazy=lazy)


def prepare(
    data: Any,
    *,
    mapper: Command | None = None,
    reducer: Command | None = None,
    combiner: Command | None = None,
    partitioner: Command | None = None,
    partitions: int | None = None,
    files: Files = (),
    env: Mapping[str, object] | None = None,
    properties: Mapping[str, object] | None = None,
    input_format: str = TEXT,
    madoop: bool = False,
    splits: int | None = None,
    output: str | None = None,
    runs_here: bool = True,
) -> Prepared:
    madoop = madoop or _is_script(partitioner)
    if madoop and (name := names.first_given(names.FOR_KEYS, properties)):
        raise _not_in_madoop(name)
    settings = Properties(properties, madoop_rules.DEFAULTS if madoop else None)
    if partitions is not None:
        reduces = whole_number("The number of reducers", partitions, least=0, error=JobError)
        settings[names.REDUCES] = str(reduces)
    source = _text_input(data, settings, input_format, splits)
    if source:
        settings[names.MAPS] = str(len(source.ranges))  # no longer only a hint
    elif name := names.first_given(names.FOR_INPUT, properties):
        raise JobError(f"{name} is about input files, but the data is no path. Use splits=.")
    if output is not None:
        settings[names.OUTPUT_FOLDER] = output
    builder = _JobBuilder(settings, files, env, source, runs_here=runs_here)
    made = (builder.madoops_job if madoop else builder.job)(mapper, reducer, combiner, partitioner)
    return Prepared(made, source or data, settings, madoop)


def _is_script(partitioner: Command | None) -> bool:
    """Whether it is a command, and not the name of a Java class."""
    if not isinstance(partitioner, str):
        return partitioner is not None
    is_class = re.fullmatch(r"([a-z]\w*\.)*[A-Z]\w+|org\.apache\.\S+|", partitioner.strip())
    return not is_class or os.path.isfile(partitioner)


def _text_input(
    data: Any, settings: Properties, input_format: str, splits: int | None
) -> TextInput | None:
    chosen = java_class("-inputformat", input_format, FORMATS)
    if chosen != N_LINE and settings.number(names.LINES_PER_MAP, least=1) > 1:
        _warn_unused(names.LINES_PER_MAP, f"-inputformat {_LIBRARY}.{N_LINE}")
    items = data if isinstance(data, list | tuple) else []
    if isinstance(data, str | os.PathLike):
        data = [data]
    elif not (items and all(isinstance(item, os.PathLike) for item in items)):
        if chosen != TEXT:
            raise JobError(f"{input_format} reads files, but the data is no path. Leave it out.")
        return None
    if splits is not None:
        settings[names.MAPS] = str(whole_number("splits", splits, least=1))
    return TextInput(data, settings, chosen)


def _is_identity(command: Command | None, role: str) -> bool:
    return command in (None, f"{_LIBRARY}.Identity{role}")


class _JobBuilder:
    """Makes a job's functions from the settings, files and environment that they share."""

    def __init__(
        self,
        settings: Properties,
        files: Files,
        env: Mapping[str, object] | None,
        source: TextInput | None,
        *,
        runs_here: bool,
    ) -> None:
        self._settings, self._source, self._runs_here = settings, source, runs_here
        self._shipped = read_shipped([files] if isinstance(files, str | os.PathLike) else files)
        self._env = text_table("env", env)

    def job(
        self,
        mapper: Command | None,
        reducer: Command | None,
        combiner: Command | None,
        partitioner: Command | None,
    ) -> Job:
        settings = self._settings
        if reducer == "NONE":
            settings[names.REDUCES] = "0"
        partition, rank = self._partitioner(partitioner), self._comparator()
        if not (partitions := settings.number(names.REDUCES, least=0)):
            for flag, given in {"-combiner": combiner, "-partitioner": partitioner}.items():
                if given:
                    _warn_unused(flag, "reduce tasks")
            return Job(self._mapper(mapper), name=settings[names.NAME])
        return Job(
            self._mapper(mapper),
            self._reducer(reducer),
            combiner=self._combiner(combiner, reducer, rank or to_bytes),
            partitioner=partition,
            partitions=partitions,
            sort_key=rank or to_bytes,
            group_key=rank,  # keys that the comparator cannot tell apart are one group
            name=settings[names.NAME],
        )

    def madoops_job(
        self,
        mapper: Command | None,
        reducer: Command | None,
        combiner: Command | None,
        partitioner: Command | None,
    ) -> Job:
        partitions = self._settings.number(names.REDUCES, least=0)
        if not partitions or reducer in ("NONE", "aggregate"):
            raise _not_in_madoop(f"-reducer {reducer}" if partitions else "A map-only job")
        if partitioner and not _is_script(partitioner):
            raise _not_in_madoop(f"-partitioner {partitioner}")
        if combiner:
            print("Warning: as in madoop, -combiner does nothing.", file=sys.stderr)
        chooser = None
        if partitioner:  # its last argument is the number of reducers
            words = [*words_of("partitioner", partitioner), str(partitions)]
            chooser = self._program("partitioner", words)
        return madoop_rules.job_of(
            self._program("mapper", _CAT if _is_identity(mapper, "Mapper") else mapper),
            chooser,
            self._program("reducer", _CAT if _is_identity(reducer, "Reducer") else reducer),
            source=self._source,
            partitions=partitions,
            name=self._settings[names.NAME],
        )

    def _mapper(self, command: Command | None) -> Function:
        if _is_identity(command, "Mapper"):
            return partial(built_in.identity_mapper, *self._framing("map"))
        return partial(roles.Mapper, self._program("mapper", command), self._source)

    def _reducer(self, command: Command | None) -> Function:
        if _is_identity(command, "Reducer"):
            return built_in.identity_reducer
        if command == "aggregate":
            return built_in.aggregate_reducer
        return partial(roles.Reducer, self._program("reducer", command))

    def _combiner(
        self, command: Command | None, reducer: Command | None, order: Callable[[str], Any]
    ) -> Function | None:
        if command is None:
            return built_in.aggregate_combiner if reducer == "aggregate" else None
        return roles.Combiner(self._program("combiner", command), order)

    def _framing(self, phase: str) -> tuple[str, Fields]:
        """What goes between a key and a value on the way in, and how they part on the way out."""
        settings = self._settings
        return settings[f"stream.{phase}.input.field.separator"], settings.output_fields(phase)

    def _program(self, role: str, command: Command | None) -> Program:
        settings = self._settings
        separator, fields = self._framing("map" if role == "mapper" else "reduce")
        program = Program(
            role,
            words_of(role, command),
            home=Path.cwd(),
            shipped=self._shipped,
            properties={name: value for name, value in settings.items() if value},
            env=self._env,
            patience=settings.number(names.TIMEOUT, least=0) / 1000,
            exit_matters=settings.flag(names.EXIT_MATTERS),
            separator=separator,
            fields=fields,
        )
        if self._runs_here:  # another machine may have programs that this one lacks
            program.check()
        return program

    def _partitioner(self, name: Command | None) -> Callable[[str, int], int]:
        settings, supported = self._settings, ["HashPartitioner", "KeyFieldBasedPartitioner"]
        options = settings[names.PARTITION_OPTIONS]
        if settings[names.PARTITION_FIELDS]:
            options = f"-k1,{settings.number(names.PARTITION_FIELDS, least=1)}"
        fields = self._key_fields(names.PARTITION_OPTIONS, options)
        if name and java_class("-partitioner", str(name), supported) != supported[0]:
            return fields.partition
        if options:
            _warn_unused(names.PARTITION_OPTIONS, f"-partitioner {_LIBRARY}.{supported[1]}")
        return hash_partition

    def _comparator(self) -> Callable[[str], Any] | None:
        name, supported = self._settings[names.COMPARATOR], "KeyFieldBasedComparator"
        fields = self._key_fields(names.COMPARE_OPTIONS, self._settings[names.COMPARE_OPTIONS])
        if name:
            java_class(names.COMPARATOR, name, [supported])
        elif fields.specs:
            _warn_unused(names.COMPARE_OPTIONS, f"-D {names.COMPARATOR}={_LIBRARY}.{supported}")
        return fields.rank if name and fields.specs else None

    def _key_fields(self, name: str, options: str) -> KeyFields:
        return KeyFields(parse_specs(name, options), to_bytes(self._settings[names.KEY_SEPARATOR]))


def _warn_unused(name: str, needed: str) -> None:
    print(f"Warning: as on Hadoop, {name} does nothing without {needed}.", file=sys.stderr)


def _not_in_madoop(what: str) -> JobError:
    return JobError(
        f"{what} is Hadoop's, but with --madoop or a partitioner script the job follows madoop's "
        "rules. Leave out one or the other."
    )
