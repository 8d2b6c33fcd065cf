"""What an attempt has from its worker, and how far it has got."""

import threading
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from mrlab.faults import Fail, Fault, Freeze, Kill, Slow
from mrlab.mapreduce.shuffle import Fetch, Piece
from mrlab.tasks.orders import Order

NO_RECORD, CLOSING = -1, -2  # in place of a record's number


class Stopped(BaseException):
    """Raised inside an attempt that is no longer wanted. `except Exception` does not catch it."""


class InjectedFailure(Exception):
    pass


def read_pieces(folder: Path, pieces: Iterable[Piece]) -> bytes:
    chunks = []
    for name, offset, size in pieces:
        with (folder / name).open("rb") as file:
            file.seek(offset)
            chunks.append(file.read(size))
    return b"".join(chunks)


@dataclass
class AttemptContext:
    """`gasp[0]` is the number of the record in hand. On a worker it is a memory-mapped file, so
    writing it is nearly free, and it outlives a crash: the paper's "last gasp" (4.6).
    """

    folder: Path  # on the worker's own disk
    fetch: Fetch
    gasp: MutableSequence[int] = field(default_factory=lambda: [NO_RECORD])
    stop: threading.Event = field(default_factory=threading.Event)
    progress: Callable[[], float] = float
    stoppable: Callable[[], AbstractContextManager[Any]] = nullcontext  # where `Stopped` may come
    cleanup: ExitStack = field(default_factory=ExitStack)  # closed however the attempt ends
    # For the error message, if there is one.
    role: str = "job"
    record: Any = None

    def suffer(self, faults: Iterable[Fault]) -> None:
        """Suffer the injected faults. Nothing is acted out: a kill ends this very process."""
        for fault in faults:
            if isinstance(fault, Slow) and self.stop.wait(fault.seconds):
                raise Stopped
        for fault in faults:
            if isinstance(fault, Kill | Freeze):
                self.gasp[0] = NO_RECORD
                process = psutil.Process()
                (process.kill if isinstance(fault, Kill) else process.suspend)()
                self.stop.wait()  # the signal may take a moment to land
                raise Stopped


# For mappers and reducers that need to know which task they are in, as Streaming's do.
# There is none when `reference` or `check` calls them.
current_order: ContextVar[Order | None] = ContextVar("order", default=None)
current_context: ContextVar[AttemptContext | None] = ContextVar("context", default=None)


@contextmanager
def attempting(order: Order, context: AttemptContext) -> Iterator[None]:
    of_order, of_context = current_order.set(order), current_context.set(context)
    try:
        with context.cleanup:
            yield
    finally:
        current_order.reset(of_order)
        current_context.reset(of_context)


def fail_if_told(faults: Iterable[Fault]) -> None:
    for fault in faults:
        if isinstance(fault, Fail):
            raise InjectedFailure(f"the fault Fail({fault.task!r}) made this attempt fail")
