"""From a command, as the user wrote it, to something that can be started with no shell."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mrlab.display import short
from mrlab.errors import InputError, JobError
from mrlab.streaming import python2
from mrlab.streaming.text_input import local_path

MOST_SHIPPED_BYTES = 64 * 2**20  # they travel with every task
_INTERPRETERS = {".py": "python3", ".rb": "ruby", ".pl": "perl", ".js": "node", ".r": "Rscript"}
_WINDOWS_PROGRAMS = (".exe", ".com", ".bat", ".cmd")


def words_of(role: str, command: Any) -> tuple[str, ...]:
    """Quotes group words, as on Hadoop. Nothing else is special, not even a backslash."""
    words: list[Any] = []
    if isinstance(command, str):
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
        try:
            words = list(lexer)
        except ValueError:
            raise JobError(f"The {role}, {command}, opens a quote. Close it.") from None
    elif isinstance(command, os.PathLike | list | tuple):
        words = [command] if isinstance(command, os.PathLike) else list(command)
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        raise JobError(
            f"The {role} must be a command, such as 'python3 {role}.py', but it is "
            f"{short(command)}. For Python functions, use mrlab.Job."
        )
    return tuple(map(os.fspath, words))


def read_shipped(files: Iterable[Any]) -> dict[str, bytes]:
    """The files for each task's working folder, by their names there. `path#name` renames one."""
    shipped: dict[str, bytes] = {}
    room = MOST_SHIPPED_BYTES
    for written in files:
        for name, path in _members(local_path(written)):
            try:
                if (room := room - path.stat().st_size) < 0:
                    raise InputError(
                        f"With {path}, the files to ship come to over "
                        f"{MOST_SHIPPED_BYTES // 2**20} MB, which is the limit. Have the program "
                        "open the large ones by their full paths."
                    )
                data = path.read_bytes()
            except OSError as error:
                raise InputError(
                    f"The file {path} cannot be shipped: {error.strerror}. Check the path: it is "
                    f"taken from {os.getcwd()}."
                ) from None
            if shipped.setdefault(name, data) != data:
                raise InputError(f"Two files to ship are called {name}. Rename one: {path}#other.")
    return shipped


def _members(written: str) -> list[tuple[str, Path]]:
    source, alias = written, ""
    if "#" in written and not os.path.exists(written):
        source, _, alias = written.rpartition("#")
    path = Path(source)
    name = alias or os.path.basename(os.path.abspath(path))
    if name != Path(name).name or name == "..":
        raise InputError(f"In {written}, what follows # must be a plain name, with no folder.")
    if not path.is_dir():
        return [(name, path)]
    inside = sorted(filter(Path.is_file, path.rglob("*")))
    return [(f"{name}/{file.relative_to(path).as_posix()}", file) for file in inside]


def unpack_shipped(shipped: Mapping[str, bytes], folder: Path) -> None:
    for name, data in shipped.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        (folder / name).chmod(0o700)


def arguments(role: str, words: Iterable[str], folder: Path, home: Path, path: str) -> list[str]:
    """What to start, in the working `folder`, for a job that was submitted from `home`."""
    first, *rest = words
    # `-file code/map.py -mapper "python3 code/map.py"` works on one machine, so it works here.
    rest = [
        str(home / word)
        if os.path.dirname(word)
        and os.path.isfile(home / word)
        and not os.path.exists(folder / word)
        else word
        for word in rest
    ]
    installed = None if os.path.dirname(first) else _which(first, path)
    if installed and (folder == home or not os.path.isfile(folder / first)):
        return [installed, *rest]
    for script in (folder / first, home / first):
        if os.path.isfile(script):
            return [*_interpreter(role, script, path), str(script), *rest]
    if python2.is_interpreter(first):
        raise JobError(f"The {role} needs {first}, which is not installed. {python2.ADVICE}")
    if first.startswith("org.apache.") or (first.count(".") > 1 and "/" not in first):
        raise JobError(
            f"The {role} {first} is not a program here. If it is a Java class, it is not "
            "supported: write it as a script."
        )
    raise JobError(
        f"The {role} {first} was not found: it is not a shipped file, a file in {home} or a "
        "program on the PATH. Check its name, or install it."
    )


def _interpreter(role: str, script: Path, path: str) -> list[str]:
    """Read the #! line as the kernel would. So a script needs no run bit, and works on Windows."""
    try:
        with script.open("rb") as file:
            start = file.read(1024)
    except OSError as error:
        raise JobError(f"The {role} {script} cannot be read: {error.strerror}.") from None
    line, subject = start.partition(b"\n")[0], f"The {role} {script.name}"
    if b"\0" in start or script.suffix.lower() in (".bat", ".cmd"):
        return []  # the system can start it by itself
    if line.startswith(b"\xef\xbb\xbf#!"):
        raise JobError(f"{subject} has a byte order mark before its #!. Save it as plain UTF-8.")
    if not line.startswith(b"#!") or not line[2:].strip():
        if script.suffix == ".sh" and (shell := _which("sh", path)):
            return [shell]  # Java, and so Hadoop, falls back on it
        usual = _INTERPRETERS.get(script.suffix.lower(), "sh")
        raise JobError(
            f"{subject} has no #! line to say what runs it. Make `#!/usr/bin/env {usual}` its "
            f"very first line, or give the command as '{usual} {script.name}'."
        )
    if line.endswith(b"\r") and os.name != "nt":
        raise JobError(
            f"{subject} has Windows line endings (CRLF), so its #! line names a program that "
            "ends in a carriage return. Save it with LF endings, or run dos2unix on it."
        )
    name, *options = os.fsdecode(line[2:]).strip().split(None, 1)
    if os.path.basename(name) == "env" and options:
        name, *options = options[0].removeprefix("-S ").split()
    if found := _which(os.path.basename(name) if os.name == "nt" else name, path):
        return [found, *options]
    if python2.is_interpreter(name):
        raise JobError(
            f"{subject} asks in its #! line for {name}, which is not installed. {python2.ADVICE} "
            "Then make that line `#!/usr/bin/env python3`."
        )
    cure = "to `#!/usr/bin/env python3`" if "python" in name else "to name one that is"
    raise JobError(
        f"{subject} asks in its #! line for the interpreter {name}, which is not installed. "
        f"Install it, or change that line {cure}."
    )


def _which(name: str, path: str) -> str | None:
    if os.name == "nt" and name in ("python", "python3"):  # there, they may open the app store
        return sys.executable
    found = shutil.which(name, path=path)
    if os.name == "nt" and found and not found.lower().endswith(_WINDOWS_PROGRAMS):
        return None  # Python's installer adds .py to PATHEXT, but only a shell can start one
    return found and os.path.abspath(found)
