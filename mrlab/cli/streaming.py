"""`mrlab streaming`, in place of `hadoop jar hadoop-streaming.jar` or `mapred streaming`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from mrlab import streaming
from mrlab.cli.options import add_cluster_options, cluster_from
from mrlab.errors import JobError
from mrlab.streaming.properties import java_class
from mrlab.streaming.text_input import FORMATS, local_path

_UNSUPPORTED = {
    "-archives": "Unpack the archive, and ship its folder with -files.",
    "-cacheArchive": "Unpack the archive, and ship its folder with -files.",
    "-conf": "Give each property with -D.",
    "-libjars": "mrlab runs no Java.",
    "-inputreader": "Records are lines.",
    "-io": "Keys and values are text.",
    **dict.fromkeys(["-fs", "-dfs"], "Paths are on this machine's disk."),
    **dict.fromkeys(["-jt", "-cluster"], "For a Dask cluster, use --scheduler."),
    **dict.fromkeys(["-mapdebug", "-reducedebug"], "A failed task shows its standard error."),
    **dict.fromkeys(["-background", "-info", "-tokenCacheFile", "-additionalconfspec"], ""),
}


class _Refuse(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: str | None = None) -> None:
        parser.error(f"{option} is not supported. {_UNSUPPORTED[str(option)] or 'Leave it out.'}")


class _Once(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: str | None = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option} is given twice. Keep one.")
        setattr(namespace, self.dest, values)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} should be NAME=VALUE")
    return name, value


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    settings: dict[str, Any] = {**many, "type": _setting, "metavar": "NAME=VALUE"}
    add("-input", **many, required=True, metavar="PATH", help="files, folders or patterns")
    add("-output", action=_Once, required=True, metavar="DIR", help="a new folder")
    add("-mapper", action=_Once, metavar="COMMAND", help="default: pass the lines on")
    add("-reducer", action=_Once, metavar="COMMAND", help="or aggregate, or NONE")
    add("-combiner", action=_Once, metavar="COMMAND", help="run on each map task's output")
    add("-partitioner", action=_Once, metavar="COMMAND", help="or KeyFieldBasedPartitioner")
    add(
        "-numReduceTasks", action=_Once, type=int, metavar="N", help="default: 1, or 4 as in madoop"
    )
    add("-file", "-cacheFile", **many, metavar="PATH", help="ship to each task's folder")
    add("-files", **many, metavar="PATH[#NAME],...", help="the same, with commas between")
    add("-cmdenv", **settings, help="an environment variable for the programs")
    add("-D", "-jobconf", **settings, dest="properties", help="a job property")
    add("-inputformat", action=_Once, metavar="CLASS", help=", ".join(FORMATS))
    add("-outputformat", action=_Once, metavar="CLASS", help="TextOutputFormat")
    add("-lazyOutput", action="store_true", help="write no empty part files")
    add("-verbose", "-v", "--verbose", action="store_true", help="list every attempt")
    add("--madoop", action="store_true", help="follow madoop's rules, as a partitioner script does")
    add("jar", nargs="*", help=argparse.SUPPRESS)  # `jar hadoop-streaming.jar`, from an old script
    add("-help", action="help", help=argparse.SUPPRESS)
    for option in _UNSUPPORTED:
        add(option, action=_Refuse, nargs="*", help=argparse.SUPPRESS)
    add_cluster_options(parser)


def main(args: argparse.Namespace) -> None:
    if args.jar and (args.jar[0] != "jar" or len(args.jar) != 2):
        raise JobError(
            f"{' '.join(args.jar)} belongs to no flag. Put quotes around a command of several "
            "words, as in -mapper 'python3 map.py'."
        )
    if args.outputformat:
        java_class("-outputformat", args.outputformat, ["TextOutputFormat"])
    inputs = [Path(local_path(path)) for path in args.input]
    with cluster_from(args) as cluster:
        finished = streaming.run(
            inputs,
            output=args.output,
            mapper=args.mapper,
            reducer=args.reducer,
            combiner=args.combiner,
            partitioner=args.partitioner,
            partitions=args.numReduceTasks,
            files=args.file + [path for paths in args.files for path in paths.split(",") if path],
            env=dict(args.cmdenv),
            properties=dict(args.properties),
            input_format=args.inputformat or "TextInputFormat",
            lazy_output=args.lazyOutput,
            madoop=args.madoop,
            cluster=cluster,
        )
    if args.trace:
        finished.trace.save(args.trace)
    for attempt in finished.trace.attempts if args.verbose else []:
        print(f"{attempt.task} on {attempt.worker}: {attempt.outcome}", file=sys.stderr)
    print(finished.counters, f"Output directory: {args.output}", sep="\n", file=sys.stderr)
