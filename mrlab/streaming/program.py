"""A mapper, combiner or reducer program: its folder, its environment, and what its failure says."""

import os
import shlex
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mrlab.counters import count
from mrlab.display import clip
from mrlab.errors import JobError
from mrlab.machine.confined import confining_words
from mrlab.outputs.folder import TEMPORARY
from mrlab.streaming import python2
from mrlab.streaming.commands import arguments, unpack_shipped
from mrlab.streaming.lines import Fields, whole_lines
from mrlab.streaming.process import Process, Silent
from mrlab.streaming.properties import OUTPUT_FOLDER, TIMEOUT, as_environment
from mrlab.tasks.context import current_context, current_order

_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
# Python would take the machine's own encoding, which on Windows is seldom UTF-8. Bytes that are
# not UTF-8 pass through a script as they pass through mrlab.
_UTF8 = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8:surrogateescape"}


class ProgramFailed(Exception):
    """Not a JobError, since Hadoop gives a task whose program fails four attempts."""


def task_properties(kind: str, index: int, number: int = 0, run: str = "") -> dict[str, object]:
    job = f"{zlib.crc32(run.encode()):012d}_0001"
    task = f"{job}_{kind[0]}_{index:06d}"
    return {
        "mapreduce.job.id": f"job_{job}",
        "mapreduce.task.id": f"task_{task}",
        "mapreduce.task.attempt.id": f"attempt_{task}_{number}",
        "mapreduce.task.partition": index,
        "mapreduce.task.ismap": kind == "map",
    }


@dataclass(frozen=True)
class Program:
    role: str
    words: tuple[str, ...]
    home: Path  # where the job was submitted
    shipped: Mapping[str, bytes]
    properties: Mapping[str, str]
    env: Mapping[str, str]
    patience: float  # seconds
    exit_matters: bool
    separator: str  # between a key and a value, in the lines that it reads
    fields: Fields  # how they part, in the lines that it writes

    def check(self) -> None:
        """Say now, before any task has run, if the program could not be started."""
        with ExitStack() as stack:
            path = self._environment({})["PATH"]
            arguments(self.role, self.words, self._folder(stack), self.home, path)

    def run(
        self, stdin: Iterable[bytes], about: Mapping[str, object], hint: str = ""
    ) -> Iterator[bytes]:
        """The program's output, in blocks of whole lines. `about` has more job properties."""
        context = current_context.get()
        with ExitStack() as stack:
            if context:
                context.cleanup.callback(stack.close)  # a generator may be dropped half way
                context.role, context.record = self.role, None
            process = self._start(stack, stdin, about)
            try:
                yield from whole_lines(process.output(self.patience), f"The {self.role}'s output")
            except Silent:
                raise ProgramFailed(
                    f"{self} read nothing, wrote nothing and logged nothing for "
                    f"{self.patience:g} seconds. Look for an endless loop, or raise {TIMEOUT}."
                ) from None
            finally:
                for line in process.stderr.log():
                    print(line)
        if process.exit_status and self.exit_matters:
            raise ProgramFailed(self._post_mortem(process, hint))
        if process.stopped_reading:
            print(
                f"Warning: the {self.role} {self} stopped reading before the end of its input. "
                "Hadoop may fail it with 'Broken pipe': have it read every line."
            )
        for name, amount in process.stderr.counters.items():
            count(name, amount)

    def __str__(self) -> str:
        return f"`{clip(shlex.join(self.words), 100)}`"

    def _start(self, stack: ExitStack, stdin: Iterable[bytes], about: Mapping[str, Any]) -> Process:
        folder, env = self._folder(stack), self._environment(about)
        started = arguments(self.role, self.words, folder, self.home, env["PATH"])
        confining = confining_words(stack, folder, is_own=folder != self.home)
        try:
            process = Process([*confining, *started], folder, env, stdin)
        except OSError as error:
            raise JobError(
                f"The {self.role} {self} could not be started: {error.strerror}. Check that it "
                "was built for this machine, and may be run (chmod +x)."
            ) from None
        stack.callback(process.end)
        return process

    def _folder(self, stack: ExitStack) -> Path:
        """A job that ships no files runs where it was submitted, as in Hadoop's local mode."""
        if not self.shipped and self.home.is_dir():
            return self.home
        context = current_context.get()
        made = tempfile.TemporaryDirectory(
            dir=context.folder if context else None, ignore_cleanup_errors=True
        )
        folder = Path(stack.enter_context(made))
        unpack_shipped(self.shipped, folder)
        return folder

    def _environment(self, about: Mapping[str, object]) -> dict[str, str]:
        task = task_properties("reduce" if self.role == "reducer" else "map", 0) | dict(about)
        if order := current_order.get():
            kind, _, index = order.task.partition("-")
            earlier = max(0, order.number - 1)  # Hadoop counts attempts from 0
            task |= task_properties(kind, int(index), earlier, order.run)
        if output := self.properties.get(OUTPUT_FOLDER):
            task["mapreduce.task.output.dir"] = os.path.join(output, TEMPORARY)
        # A notebook's own Python need not be on the PATH, yet `python` should find something.
        path = os.environ.get("PATH", os.defpath) + os.pathsep + os.path.dirname(sys.executable)
        return {
            **os.environ,
            **_UTF8,
            "PATH": path,
            **as_environment({**self.properties, **task}),
            **self.env,
        }

    def _post_mortem(self, process: Process, hint: str) -> str:
        status = process.exit_status
        said = "\n".join(f"    {clip(line, 160)}" for line in process.stderr.last)
        while len(said) > 500:
            said = said.partition("\n")[2]
        if operators := _SHELL_WORDS.intersection(self.words):
            hint = f"There is no shell, so {min(operators)} was just an argument. Use sh -c '...'."
        elif old := python2.hint(said):
            hint = old
        elif "UnicodeDecodeError" in said or "UnicodeEncodeError" in said:
            hint = (
                "Bytes reach the program as they are, and some may not be UTF-8. Save its files as "
                "UTF-8, or name their encoding, as in -cmdenv PYTHONIOENCODING=cp1252."
            )
        elif "No such file" in said and self.shipped:
            hint = "Its folder holds only the files that were shipped. Add the others with -file."
        elif not said:
            hint += " If that is no error, set stream.non.zero.exit.is.failure=false."
        ending = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
        evidence = f" Its standard error ended:\n\n{said}" if said else ""
        return f"{self} {ending}.{evidence}\n\n{hint.strip()}".strip()
