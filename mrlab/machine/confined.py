"""How the grader has each Streaming program start in a confinement of its own."""

import json
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

# It holds, as JSON, the words to put before a program. These three stand for folders:
VARIABLE = "MRLAB_CONFINE_PROGRAMS"
TEMPORARY, WRITABLE, CURRENT = "{temporary}", "{writable}", "{current}"


def confining_words(stack: ExitStack, folder: Path, *, is_own: bool) -> list[str]:
    """The words for a program that runs in `folder`. Outside grading there are none.

    The program is shown the whole of `folder` only if that is its task's own.
    """
    if VARIABLE not in os.environ:
        return []
    temporary = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    places = {TEMPORARY: temporary, WRITABLE: folder if is_own else temporary, CURRENT: folder}
    return [str(places.get(word, word)) for word in json.loads(os.environ[VARIABLE])]
