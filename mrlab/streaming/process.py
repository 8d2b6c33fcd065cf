"""One running program, and its three pipes.

A pipe holds only about 64 KB, and whoever writes to a full one waits. If we wrote all the input
before reading any output, we and the program would wait for each other for ever. So each pipe
has a thread of its own.
"""

import os
import queue
import re
import subprocess
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import cast

from mrlab.machine.processes import end_family
from mrlab.streaming.lines import CHUNK_BYTES

_COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),([-+]?[0-9]{1,19})")
_LOG_LINES = 100
_DRIBBLE = 2048  # bytes; less than any system's pipe holds
_GLANCE = 0.05  # seconds. An attempt can be stopped only between waits, so they are short


class Silent(Exception):
    """The program has shown no sign of life for too long."""


class Stderr:
    """What a program writes to standard error: counters, a status, and a log of bounded size."""

    def __init__(self) -> None:
        self.counters: Counter[str] = Counter()
        self.status = ""
        self.first: list[str] = []
        self.last: deque[str] = deque(maxlen=8)
        self.lines = 0

    def take(self, line: str) -> None:
        if line.startswith("reporter:status:"):
            self.status = line.removeprefix("reporter:status:").strip()
        elif (found := _COUNTER.fullmatch(line.strip())) and -(2**63) <= int(found[3]) < 2**63:
            self.counters[f"{found[1]}.{found[2]}"] += int(found[3])
        else:
            if line.startswith("reporter:"):
                line = f"Warning: {line!r} is not reporter:counter:GROUP,NAME,WHOLE_NUMBER."
            self.lines += 1
            self.last.append(line)
            if len(self.first) < _LOG_LINES:
                self.first.append(line)

    def log(self) -> list[str]:
        dropped = self.lines - len(self.first)
        status = [f"Status: {self.status}"] if self.status else []
        return status + self.first + ([f"... and {dropped:,} more lines"] if dropped else [])


class Process:
    def __init__(
        self, arguments: list[str], folder: Path, env: dict[str, str], stdin: Iterable[bytes]
    ) -> None:
        pipe = subprocess.PIPE
        self._popen = subprocess.Popen(
            arguments, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe
        )
        self.stderr = Stderr()
        self._prefix = os.fsencode(os.path.join(folder.resolve(), ""))
        self.stopped_reading = False
        self._alive_at = time.monotonic()
        self._output: queue.Queue[bytes] = queue.Queue(maxsize=32)
        self._unwanted = False
        self._feed_error: Exception | None = None
        pumps = partial(self._feed, stdin), self._read_stdout, self._read_stderr
        self._threads = [threading.Thread(target=pump, daemon=True) for pump in pumps]
        for thread in self._threads:
            thread.start()

    def output(self, patience: float) -> Iterator[bytes]:
        """Standard output, until the program ends or is silent for `patience` seconds."""
        while True:
            try:
                chunk = self._output.get(timeout=_GLANCE)
            except queue.Empty:
                self._check_alive(patience)
                continue
            if not chunk:
                break
            yield chunk
            self._alive_at = time.monotonic()
        for thread in self._threads:
            while thread.is_alive():
                self._check_alive(patience)
                thread.join(_GLANCE)
        while self._popen.returncode is None:
            self._check_alive(patience)
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(_GLANCE)
        if self._feed_error:
            raise self._feed_error

    @property
    def exit_status(self) -> int:
        return self._popen.returncode

    def end(self) -> None:
        """Kill the program, if it is still running, and whatever it has started."""
        self._unwanted = True
        if self._popen.poll() is None:
            end_family(self._popen)

    def _check_alive(self, patience: float) -> None:
        if patience and time.monotonic() - self._alive_at > patience:
            raise Silent

    def _feed(self, chunks: Iterable[bytes]) -> None:
        stdin = self._popen.stdin
        assert stdin
        try:
            for chunk in chunks:
                try:
                    stdin.write(chunk)
                    stdin.flush()
                except OSError:
                    self.stopped_reading = True
                    return
                self._alive_at = time.monotonic()
        except Exception as error:  # or else the program would take half its input for the whole
            self._feed_error = error
        finally:
            with suppress(OSError):
                stdin.close()

    def _read_stdout(self) -> None:
        with cast(BufferedReader, self._popen.stdout) as stdout:
            while not self._unwanted and (chunk := stdout.read1(CHUNK_BYTES)):
                self._hand_over(chunk)
                if len(chunk) < _DRIBBLE:
                    time.sleep(0.002)  # let the pipe fill, and do not wake for every line
        self._hand_over(b"")

    def _hand_over(self, chunk: bytes) -> None:
        while not self._unwanted:
            with suppress(queue.Full):
                return self._output.put(chunk, timeout=_GLANCE)
        return None

    def _read_stderr(self) -> None:
        held = b""
        with cast(BufferedReader, self._popen.stderr) as stderr:
            while chunk := stderr.read1(CHUNK_BYTES):
                self._alive_at = time.monotonic()  # as on Hadoop, logging counts as progress
                *lines, held = (held + chunk).split(b"\n")
                if len(held) >= CHUNK_BYTES:
                    lines, held = [*lines, held], b""
                for line in lines:
                    self._log(line)
        if held:
            self._log(held)

    def _log(self, line: bytes) -> None:
        if not line.startswith(b"reporter:") and len(self._prefix) > 1:
            line = line.replace(self._prefix, b"")  # the user knows a script by its name
        self.stderr.take(line.decode("utf-8", "backslashreplace").rstrip("\r"))
