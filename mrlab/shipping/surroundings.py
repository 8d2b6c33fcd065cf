"""What a job sees of its process: environment variables, the working folder, the import path."""

import os
import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Self

# A worker's own settings. Programs that a task starts keep them, unless the user has set others.
_WORKERS_OWN = ("PYTHONHASHSEED", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass(frozen=True)
class Surroundings:
    environment: dict[str, str] = field(repr=False)  # it may hold passwords
    folder: str | None
    path: list[str]

    @classmethod
    def now(cls) -> Self:
        folder = None
        with suppress(FileNotFoundError):  # it has been deleted
            folder = os.getcwd()
        return cls(dict(os.environ), folder, list(sys.path))

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Be in these surroundings inside the block. What it changes of them is undone."""
        before = Surroundings.now()
        own = {name: os.environ[name] for name in _WORKERS_OWN if name in os.environ}
        try:
            replace(self, environment=own | self.environment)._take_over(before)
            with _new_random_numbers():
                yield
        finally:
            before._take_over(Surroundings.now())

    def _take_over(self, current: "Surroundings") -> None:
        for name in current.environment.keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment.items() - current.environment.items())
        if self.environment.get("TZ") != current.environment.get("TZ") and sys.platform != "win32":
            time.tzset()
        if self.folder:
            with suppress(OSError):
                os.chdir(self.folder)
        sys.path[:] = self.path


@contextmanager
def _new_random_numbers() -> Iterator[None]:
    """One task's `random.seed(0)` must reach neither the next task nor the notebook."""
    numpy = sys.modules.get("numpy.random")
    states = random.getstate(), numpy and numpy.get_state()
    random.seed()
    if numpy:
        numpy.seed(random.getrandbits(32))
    try:
        yield
    finally:
        random.setstate(states[0])
        if numpy:
            numpy.set_state(states[1])
