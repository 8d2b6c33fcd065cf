"""How a homework assertion fails: with a message that stands alone, and the mistake's name."""

from typing import Any

from mrlab.errors import MrlabError

NOT_ANSWERED = "Not answered yet: the line `raise NotImplementedError()` is still there."


def failure(*paragraphs: str, mistake: str | None) -> AssertionError:
    """The class summary counts the lines that start with `Mistake:`."""
    name = f"Mistake: {mistake}" if mistake else ""
    return _plain(AssertionError("\n\n".join(filter(None, [*paragraphs, name]))))


def stop_if_unanswered(error: BaseException | None) -> None:
    """A blank that was never filled in is no wrong answer, though it may be wrapped up as one."""
    if isinstance(error, NotImplementedError) or " raised NotImplementedError" in str(error):
        raise _plain(NotImplementedError(NOT_ANSWERED)) from None


def listed(lines: list[str], most: int) -> str:
    more = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return "\n".join(f"  {line}" for line in [*lines[:most], *more]) or "  (nothing)"


def seeds_from(seeds: object) -> list[int]:
    if not isinstance(seeds, range | list | tuple) or not seeds:
        raise MrlabError(f"seeds must be a list or a range, such as range(5), not {seeds!r}.")
    return list(seeds)


def _plain(error: Exception) -> Any:
    # Jupyter shows these lines in place of a traceback, whose frames would all be mrlab's.
    lines = [f"\x1b[1;31m{type(error).__name__}\x1b[0m: {error}"]
    vars(error)["_render_traceback_"] = lines.copy
    return error
