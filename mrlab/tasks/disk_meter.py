"""Stop a task that emits without end, before it fills the disk."""

import shutil
from pathlib import Path

from mrlab.errors import JobError
from mrlab.machine.memories import size_text
from mrlab.tasks.context import CLOSING, NO_RECORD, AttemptContext

_RESERVE = 10**9  # of free space
_STEP = 2**20  # bytes written between two looks
_GROWTH = 1_000  # how many times its input a call may emit, where one call can cover all of it


class TooMuchOutput(JobError):
    pass


class DiskMeter:
    """Is told of each write. A large task may be honest, so it is each *record* that is limited."""

    def __init__(
        self, context: AttemptContext, folder: Path | str, limit: int, input_size: int
    ) -> None:
        self._context, self._folder = context, folder
        self._limit, self._wider_limit = limit, max(limit, _GROWTH * input_size)
        self._written = self._looked_at = 0
        self._record, self._record_began_at = NO_RECORD, 0

    def __call__(self, size: int) -> None:
        self._written += size
        if self._written - self._looked_at >= _STEP:
            self._looked_at = self._written
            self._check_room()
            self.check_record()

    def check_record(self) -> None:
        record, role = self._context.gasp[0], self._context.role
        if record == NO_RECORD:
            return
        if record != self._record:
            self._record, self._record_began_at = record, self._written
        limit = self._limit if role == "mapper" and record != CLOSING else self._wider_limit
        if self._written - self._record_began_at > limit:
            raise TooMuchOutput(
                f"The {role} emitted more than {size_text(limit)} of pairs in one call, which is "
                "the limit. Look for a loop that never ends. If so much is right, raise "
                "record_limit=."
            )

    def _check_room(self) -> None:
        free = shutil.disk_usage(self._folder).free
        if free < min(self._written, _RESERVE):
            raise TooMuchOutput(
                f"The task was stopped before it filled the disk. It had written "
                f"{size_text(self._written)}, and a task must leave as much free, up to "
                f"{size_text(_RESERVE)}. Only {size_text(free)} is left under {self._folder}. Look "
                "for a loop that never ends. If there is none, free some space, or use a larger "
                "disk: output= moves the output, and the environment variable TMPDIR all the rest."
            )
