"""Call a class that a student wrote. Whatever goes wrong in it becomes a `Broken` that says why."""

import inspect
import os
import re
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from types import GeneratorType
from typing import Any

from mrlab.display import clip, short
from mrlab.errors import MrlabError, did_you_mean, is_mrlabs
from mrlab.machine.watchdog import Endless, Watchdog

PATIENCE = 2.0  # real seconds for one call, which should take a few millionths of one
ENDLESS = "Every call returns at once."
_LONG_DECIMAL = re.compile(r"(\.\d{3})\d{5,}")

Methods = Mapping[str, str]  # each method's parameters after `self`, such as "worker, now"


class Broken(MrlabError):
    """A promise was not kept. `promise` names the kind of failure, and `text` tells this one.

    `time` is the deciding moment, and `call` is the number of the call to look at in a debugger.
    Left out, they are those of the last call.
    """

    def __init__(
        self, promise: str, text: str, *, time: float | None = None, call: int | None = None
    ) -> None:
        super().__init__(text)
        self.promise, self.text, self.time, self.call = promise, text, time, call


@dataclass(slots=True, eq=False)
class Instance:
    """One object of the student's class, and the name of the machine that it runs on."""

    node: str
    value: Any = None
    handle: int | None = None  # in GFS, a machine has an object for each chunk

    @property
    def place(self) -> dict[str, object]:
        return {"node": self.node} | ({"handle": self.handle} if self.handle else {})


@dataclass(slots=True)
class MethodCall:
    instance: Instance
    now: float
    method: str
    arguments: tuple[Any, ...]
    routine: bool  # it happens all the time, and is of no interest unless it has an effect
    result: Any = None
    returned: bool = False

    def __str__(self) -> str:
        texts = (_LONG_DECIMAL.sub(r"\1", short(argument, 200)) for argument in self.arguments)
        return f"{self.method}({', '.join(clip(text, 90) for text in texts)})"


class Student:
    """The one way into a student's class. `after_call` sees each call, even one that fails."""

    def __init__(self, cls: type, methods: Methods, watchdog: Watchdog) -> None:
        self.cls, self._methods, self._watchdog = cls, methods, watchdog
        self.calls, self.now = 0, 0.0
        self.after_call: Callable[[MethodCall], None] | None = None
        self.debug: tuple[int, Callable[..., Any]] | None = None  # a call, and who is to make it

    def make(self, node: str, now: float, *arguments: Any, handle: int | None = None) -> Instance:
        instance = Instance(node, handle=handle)
        self.call(instance, now, "__init__", *arguments)
        return instance

    def call(
        self,
        instance: Instance,
        now: float,
        method: str,
        *arguments: Any,
        routine: bool = False,
        question: bool = False,
        may_yield: bool = False,
    ) -> Any:
        """`after_call` sees a `question` only if it fails. With `may_yield`, yields make a list."""
        self.calls, self.now = self.calls + 1, now
        function = self.cls if method == "__init__" else self._method(instance, method)
        call = self.after_call and MethodCall(instance, now, method, arguments, routine)
        try:
            try:
                self._watchdog.arm()
                if self.debug and self.debug[0] == self.calls:
                    self.debug[1](function, *arguments)
                result = function(*arguments)
                if may_yield and type(result) is GeneratorType:
                    result = list(_all_of(result))
            finally:
                self._watchdog.disarm()
            if method == "__init__":
                instance.value, result = result, None
            if call:
                call.result, call.returned = result, True
            return result
        except (KeyboardInterrupt, BdbQuit):
            raise
        except BaseException as error:
            failed = MethodCall(instance, now, method, arguments, routine)
            raise self._explain(error, failed, function) from None
        finally:
            if self.after_call and call and not (question and call.returned):
                self.after_call(call)

    def _method(self, instance: Instance, name: str) -> Callable[..., Any]:
        promise = f"The class has a method {name}."
        try:
            method = getattr(instance.value, name)
        except Exception:
            others = (other for other in dir(self.cls) if other not in self._methods)
            hint = did_you_mean(name, (other for other in others if not other.startswith("__")))
            near = hint.replace("Did you mean", "It has").replace("?", ", which is not the same.")
            text = f"{self.cls.__name__} has no method {name}.{near} Add: {self._header(name)}"
            raise Broken(promise, text) from None
        if not callable(method) and isinstance(getattr(self.cls, name, None), property):
            raise Broken(promise, f"{name} must be a method. Remove the @property above it.")
        if not callable(method):
            raise Broken(
                promise,
                f"self.{name} is {short(method)}, and that hides the method {name}. Give the "
                f"attribute another name, and write the method as: {self._header(name)}",
            )
        return method

    def _explain(self, error: BaseException, call: MethodCall, function: Any) -> Broken:
        frames = _own_frames(error)
        if isinstance(error, Endless):
            cure = (
                "Look for a loop that never ends. A method must never wait for something to "
                "happen: nothing else runs until it returns."
            )
            return Broken(ENDLESS, "\n".join([f"{call} did not return.", *frames, cure]))
        if isinstance(error, TypeError) and not frames and not _accepts(function, call.arguments):
            return Broken(
                f"{call.method} takes the right parameters.",
                f"{call} does not fit your method. Write it as: {self._header(call.method)}",
            )
        said = clip(traceback.format_exception_only(error)[-1].strip(), 300)
        return Broken(
            f"No call raises {type(error).__name__}.", "\n".join([f"{call} raised {said}", *frames])
        )

    def _header(self, method: str) -> str:
        return f"def {method}({', '.join(filter(None, ['self', self._methods[method]]))}):"


def _all_of(generator: Generator[Any, None, Any]) -> Iterator[Any]:
    """What it yields, and also what it returns, since a method may well do both."""
    returned = yield from generator
    if returned is not None:
        yield from returned if isinstance(returned, list | tuple) else [returned]


def checked_class(cls: Any, example: str) -> type:
    if inspect.isclass(cls):
        return cls
    raise MrlabError(
        f"This needs your class itself, but it got {short(cls)}. Write {example}, with no "
        "brackets after the name of the class."
    )


def _accepts(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return True


def _own_frames(error: BaseException) -> list[str]:
    """The last few lines of the student's own code that led to the error."""
    while isinstance(error, Endless) and isinstance(error.__context__, Endless):
        error = error.__context__  # the first one was raised in the student's code
    library = os.path.dirname(os.__file__)
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if not is_mrlabs(f.filename) and not f.filename.startswith(library)]
    return [f"  line {f.lineno}, in {f.name}:\n    {f.line}".rstrip() for f in own[-4:]]
