"""Stop a student's code that does not return, without a new process and on any system."""

import signal
import sys
import threading
from typing import Self

from mrlab.machine.threads import imports_under_way, modules_running_in, raise_in, take_back

_LOOK = 0.02  # seconds between looks. They are counted, so a laptop that sleeps raises no alarm
_GRACE = 1.0  # seconds for the `finally` blocks that a bite sets off
_DEBUGGERS = ("bdb", "pdb", "_pydevd_bundle")
_NUDGE = getattr(signal, "SIGURG", None)  # unlike `raise_in`, a signal also ends a sleep or a wait


class Endless(BaseException):
    """Raised inside the code that took too long. `except Exception` does not catch it."""


class Watchdog:
    """Inside `with Watchdog(2) as dog:`, each `dog.arm()` has 2 s to reach `dog.disarm()`.

    Arming costs almost nothing, so it can be done around each of a million small calls.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._armed: tuple[int] | None = None  # the thread, in a new tuple each time
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="mrlab-watchdog", daemon=True)
        self._bitten = self._may_nudge = False
        self._imports = imports_under_way(threading.get_ident())

    def __enter__(self) -> Self:
        if _NUDGE and threading.current_thread() is threading.main_thread():
            self._may_nudge = True
            self._earlier = signal.signal(_NUDGE, self._nudged)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        self._watcher.join()
        if _NUDGE and self._may_nudge:
            signal.signal(_NUDGE, self._earlier or signal.SIG_DFL)

    def start(self) -> None:
        """For code that is called on another thread, where `with` does not fit."""
        self._watcher.start()

    def close(self) -> None:
        self.disarm()
        self._closed.set()

    def arm(self) -> None:
        self._armed = (threading.get_ident(),)

    def disarm(self) -> None:
        self._armed = None
        if self._bitten:
            self._bitten = False
            take_back()

    def _watch(self) -> None:
        seen, looks = None, 0
        while not self._closed.wait(_LOOK):
            armed = self._armed
            looks = looks + 1 if armed and armed is seen and not self._is_excused(*armed) else 0
            seen = armed
            # It bites again at each look, since the code may swallow the first with `except:`.
            overdue = looks * _LOOK - self.seconds
            if armed and overdue >= 0 and (overdue > _GRACE or not _is_cleaning_up(*armed)):
                self._bite(armed)

    def _bite(self, armed: tuple[int]) -> None:
        if self._armed is armed:
            self._bitten = True
            if _NUDGE and self._may_nudge and armed[0] == threading.main_thread().ident:
                signal.pthread_kill(*armed, _NUDGE)
            else:
                raise_in(*armed, Endless)

    def _is_excused(self, thread: int) -> bool:
        """A debugger waits for a person. An import can be slow, and must not be left half done."""
        in_debugger = any(module.startswith(_DEBUGGERS) for module in modules_running_in(thread))
        return in_debugger or imports_under_way(thread) > self._imports

    def _nudged(self, *_: object) -> None:
        if self._armed and self._bitten:
            raise Endless


def _is_cleaning_up(thread: int) -> bool:
    handled: object = sys._current_exceptions().get(thread)  # a triple before Python 3.12
    return isinstance(handled[1] if isinstance(handled, tuple) else handled, Endless)
