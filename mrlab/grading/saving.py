"""Writes a file whole or not at all, so that an interrupted run leaves nothing half done."""

from pathlib import Path

from mrlab.errors import InputError
from mrlab.machine.folders import write_whole


def save(path: Path, content: str | bytes) -> None:
    try:
        write_whole(path, content.encode(errors="replace") if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. "
            "Close it if another program has it open, or choose another place."
        ) from None
