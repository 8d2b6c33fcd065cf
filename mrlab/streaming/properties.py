"""The job properties that `-D` sets. One of Hadoop's is supported, only tunes, or is refused."""

import re
import sys
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from mrlab.display import short
from mrlab.errors import JobError, did_you_mean
from mrlab.streaming.lines import Fields
from mrlab.streaming.tuning import TUNING

NAME = "mapreduce.job.name"
MAPS = "mapreduce.job.maps"
REDUCES = "mapreduce.job.reduces"
TIMEOUT = "mapreduce.task.timeout"
BLOCK_SIZE = "dfs.blocksize"
SMALLEST_SPLIT = "mapreduce.input.fileinputformat.split.minsize"
LARGEST_SPLIT = "mapreduce.input.fileinputformat.split.maxsize"
RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"
INPUT_SEPARATOR = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
OUTPUT_FOLDER = "mapreduce.output.fileoutputformat.outputdir"
OUTPUT_SEPARATOR = "mapreduce.output.textoutputformat.separator"
KEY_SEPARATOR = "mapreduce.map.output.key.field.separator"
PARTITION_OPTIONS = "mapreduce.partition.keypartitioner.options"
PARTITION_FIELDS = "num.key.fields.for.partition"
COMPARATOR = "mapreduce.job.output.key.comparator.class"
COMPARE_OPTIONS = "mapreduce.partition.keycomparator.options"
EXIT_MATTERS = "stream.non.zero.exit.is.failure"
SKIP_FOLDERS = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
LINES_PER_MAP = "mapreduce.input.lineinputformat.linespermap"
IGNORE_KEY = "stream.map.input.ignoreKey"
COMPRESS_OUTPUT = "mapreduce.output.fileoutputformat.compress"
SPECULATIVE = {"map": "mapreduce.map.speculative", "reduce": "mapreduce.reduce.speculative"}

FOR_INPUT = [MAPS, BLOCK_SIZE, SMALLEST_SPLIT, LARGEST_SPLIT, RECURSIVE, SKIP_FOLDERS]
FOR_INPUT += [INPUT_SEPARATOR, LINES_PER_MAP, IGNORE_KEY]
FOR_FILES = [*FOR_INPUT, OUTPUT_SEPARATOR]

_DEFAULTS = {
    NAME: "streaming",
    MAPS: "2",
    REDUCES: "1",
    TIMEOUT: "600000",
    BLOCK_SIZE: str(128 * 2**20),
    SMALLEST_SPLIT: "1",
    LARGEST_SPLIT: str(2**63 - 1),
    RECURSIVE: "false",
    LINES_PER_MAP: "1",
    IGNORE_KEY: "",  # it depends on the input format
    COMPRESS_OUTPUT: "false",
    **dict.fromkeys([EXIT_MATTERS, SKIP_FOLDERS, *SPECULATIVE.values()], "true"),
    **dict.fromkeys([INPUT_SEPARATOR, OUTPUT_SEPARATOR, KEY_SEPARATOR], "\t"),
    **dict.fromkeys([PARTITION_OPTIONS, PARTITION_FIELDS, COMPARATOR, COMPARE_OPTIONS], ""),
    "stream.map.input.field.separator": "\t",
    "stream.map.output.field.separator": "\t",
    "stream.reduce.input.field.separator": "\t",
    "stream.reduce.output.field.separator": "\t",
    "stream.num.map.output.key.fields": "1",
    "stream.num.reduce.output.key.fields": "1",
}
# These say how a line divides into key and value, or how keys are partitioned and sorted.
FOR_KEYS = [PARTITION_OPTIONS, PARTITION_FIELDS, COMPARATOR, COMPARE_OPTIONS]
FOR_KEYS += [name for name in _DEFAULTS if name.endswith((".separator", ".key.fields"))]

# Older assignments set these, and older scripts look for them in the environment.
_OLD_NAMES = {
    "mapred.job.name": NAME,
    "mapred.map.tasks": MAPS,
    "mapred.reduce.tasks": REDUCES,
    "mapred.task.timeout": TIMEOUT,
    "dfs.block.size": BLOCK_SIZE,
    "mapred.min.split.size": SMALLEST_SPLIT,
    "mapred.max.split.size": LARGEST_SPLIT,
    "mapred.input.dir.recursive": RECURSIVE,
    "key.value.separator.in.input.line": INPUT_SEPARATOR,
    "mapred.textoutputformat.separator": OUTPUT_SEPARATOR,
    "map.output.key.field.separator": KEY_SEPARATOR,
    "mapred.text.key.partitioner.options": PARTITION_OPTIONS,
    "mapred.output.key.comparator.class": COMPARATOR,
    "mapred.text.key.comparator.options": COMPARE_OPTIONS,
    "mapred.line.input.format.linespermap": LINES_PER_MAP,
    "mapred.output.compress": COMPRESS_OUTPUT,
    "mapred.map.tasks.speculative.execution": SPECULATIVE["map"],
    "mapred.reduce.tasks.speculative.execution": SPECULATIVE["reduce"],
    "mapred.job.id": "mapreduce.job.id",
    "mapred.tip.id": "mapreduce.task.id",
    "mapred.task.id": "mapreduce.task.attempt.id",
    "mapred.task.partition": "mapreduce.task.partition",
    "mapred.task.is.map": "mapreduce.task.ismap",
    "mapred.work.output.dir": "mapreduce.task.output.dir",
    "map.input.file": "mapreduce.map.input.file",
    "map.input.start": "mapreduce.map.input.start",
    "map.input.length": "mapreduce.map.input.length",
}
_HADOOPS_OWN = ("mapreduce.", "mapred.", "stream.", "dfs.", "fs.", "io.", "yarn.", "hadoop.")


class Properties(dict[str, str]):
    """Every property by its current name: the defaults, under those that were given."""

    def __init__(
        self, given: Mapping[str, object] | None = None, defaults: Mapping[str, str] | None = None
    ) -> None:
        super().__init__({**_DEFAULTS, **(defaults or {})})
        texts = text_table("properties", given)
        for written, value in texts.items():
            name = _OLD_NAMES.get(written, written)
            if name not in _DEFAULTS and name not in TUNING and name.startswith(_HADOOPS_OWN):
                raise _unsupported(written)
            if name.endswith(".separator") and name in _DEFAULTS and not value:
                raise JobError(f"{written} is empty. Give it a separator, such as a comma.")
            self[name] = value
            if name == COMPRESS_OUTPUT and self.flag(name):
                raise JobError(
                    f"{written} is not supported: part files are always plain text. Leave it "
                    "out, and run gzip on them afterwards."
                )
        if idle := ", ".join(name for name in texts if name in TUNING):
            print(f"These only tune a Hadoop cluster, and have no effect: {idle}", file=sys.stderr)

    def number(self, name: str, *, least: int) -> int:
        if not re.fullmatch(r"\d{1,19}", self[name].strip()) or int(self[name]) < least:
            raise JobError(
                f"{name} must be a whole number, {least} or more, but it is {short(self[name])}."
            )
        return int(self[name])

    def flag(self, name: str) -> bool:
        if (word := self[name].strip().lower()) not in ("true", "false"):
            raise JobError(f"{name} must be true or false, but it is {short(self[name])}.")
        return word == "true"

    def output_fields(self, phase: str) -> Fields:
        """How the lines written in the "map" or "reduce" phase divide into key and value."""
        in_key = self.number(f"stream.num.{phase}.output.key.fields", least=1)
        return Fields(self[f"stream.{phase}.output.field.separator"], in_key)


def _unsupported(name: str) -> JobError:
    if name.endswith(".env"):
        cure = " Give each variable with -cmdenv."
    else:
        cure = did_you_mean(name, get_close_matches(name, [*_DEFAULTS, *TUNING], cutoff=0.88))
    return JobError(
        f"The property {name} is not supported, and on Hadoop it might change the answer."
        f"{cure or ' Leave it out.'}"
    )


def first_given(names: Collection[str], given: Mapping[str, object] | None) -> str | None:
    """The first of `names` that was given, under its current name or its old one."""
    current = {_OLD_NAMES.get(name, name) for name in text_table("properties", given)}
    return next((name for name in names if name in current), None)


def text_table(option: str, table: Mapping[str, object] | None) -> dict[str, str]:
    """Names and values as text that can go into a program's environment."""
    if not isinstance(table, Mapping | None):
        raise JobError(f"{option}= takes a dict of names and values, but it is {short(table)}.")
    texts = {str(name): _java_text(value) for name, value in (table or {}).items()}
    for name, value in texts.items():
        if not name or "=" in name or "\0" in name + value:
            raise JobError(
                f"{short(name)}: {short(value)} cannot go into a program's environment. Use a "
                "name without '=', and no NUL character."
            )
    return texts


def _java_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_environment(properties: Mapping[str, object]) -> dict[str, str]:
    """Properties as a program sees them: `mapreduce.job.name` is `mapreduce_job_name`."""
    old = {old: properties[new] for old, new in _OLD_NAMES.items() if new in properties}
    return {
        re.sub(r"[^A-Za-z0-9]", "_", name): _java_text(value)
        for name, value in {**properties, **old}.items()
    }


def java_class(option: str, name: str, supported: Collection[str]) -> str:
    """The last part of the name of one of Hadoop's classes, if it is among those supported."""
    package, _, last = str(name).strip().rpartition(".")
    if last not in supported or (package and not package.startswith("org.apache.hadoop.")):
        raise JobError(
            f"{option} {name} is not supported: mrlab runs no Java. It can stand in for "
            f"{', '.join(supported)}."
        )
    return last
