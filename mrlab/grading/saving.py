"""Writes a file whole or not at all, so that an interrupted run leaves nothing half done."""

import uuid
from contextlib import suppress
from pathlib import Path

from mrlab.errors import InputError


def save(path: Path, content: str | bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. "
            "Close it if another program has it open, or choose another place."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
