"""From what a user typed (a file, a folder, a pattern, a URL, or several) to a list of files."""

import glob
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePath
from urllib.parse import unquote, urlsplit

from mrlab.display import clip, short
from mrlab.errors import InputError, did_you_mean
from mrlab.inputs.files import InputFile, is_url, is_web
from mrlab.outputs.folder import SUCCESS, TEMPORARY

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
IsHidden = Callable[[str], bool]  # whether to leave out a file or folder of this name

# What operating systems, editors and jobs leave in a folder beside the data.
_CLUTTER = {SUCCESS, TEMPORARY, "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
_SAVE_AS = {
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".numbers", ".parquet"], "Save it as CSV"),
    **dict.fromkeys([".docx", ".doc", ".odt", ".pages", ".pdf"], "Save it as plain text"),
    **dict.fromkeys([".zip", ".tar", ".tgz", ".7z", ".rar"], "Unpack it"),
}


def find_files(paths: Paths) -> list[InputFile]:
    """As `find_any_files`, but they must be text."""
    files = find_any_files(paths)
    for file in files:
        if cure := _SAVE_AS.get(file.extension):
            raise InputError(f"{file.path} is not a text file. {cure}, and read that.")
    return files


def find_any_files(paths: Paths) -> list[InputFile]:
    """The files in the order given, each once, named relative to their common folder."""
    given = [paths] if isinstance(paths, str | bytes) or not isinstance(paths, Iterable) else paths
    if isinstance(given, set | frozenset):
        given = sorted(given, key=str)
    found = _each_once(path for item in given for path in _expand(absolute(item)))
    if not found:
        raise InputError("The list of input files is empty. Give at least one path.")
    return list(map(InputFile, found, names_of(found)))


def absolute(path: object) -> str:
    """The path as a worker needs it, whose working folder is not the client's."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text:
        raise InputError(
            f"{short(path)} is not a path. Give the name of a file or folder, such as 'words.txt'."
        )
    if text.startswith("file://"):
        from urllib.request import url2pathname

        text = url2pathname(text.removeprefix("file://"))
    return text if is_url(text) else os.path.abspath(os.path.expanduser(text))


def _each_once(paths: Iterable[str]) -> list[str]:
    """Links can give one folder several names. Its files are still read only once."""
    real = cache(os.path.realpath)
    first: dict[object, str] = {}
    for path in paths:
        folder, name = os.path.split(path)
        first.setdefault(path if is_url(path) else (real(folder), name), path)
    return list(first.values())


def _expand(path: str) -> list[str]:
    if is_web(path):
        return [path]
    if is_url(path):
        found = _expand_remote(path)
    else:
        if not (matches := matching(path, _is_clutter)):
            raise _not_found(path)
        found = [file for match in matches for file in files_in(match, _is_clutter)]
    if not found:
        raise InputError(f"There are no files in {path}. Check that it is the right folder.")
    return found


def matching(pattern: str, is_hidden: IsHidden) -> list[str]:
    """The files and folders that an absolute path or pattern names."""
    if os.path.exists(pattern):
        return [pattern]
    # The folders that exist are taken literally, because one may be called "data [2024]".
    root = next((up for up in PurePath(pattern).parents if os.path.isdir(up)), None)
    if root is None or "\0" in pattern:
        return []
    rest = PurePath(pattern).relative_to(root)
    return sorted(
        match
        for match in _glob(str(root), rest.parts)
        if str(rest).startswith(".")
        or not any(map(is_hidden, PurePath(match).relative_to(root).parts))
    )


def _glob(folder: str, parts: tuple[str, ...]) -> Iterator[str]:
    """The glob module's own ** would follow a circle of links without end."""
    if not parts:
        yield folder
    elif os.path.isdir(folder):
        if parts[0] == "**":
            matches = list(_listings(folder, _is_clutter))
        else:
            matches = [os.path.join(folder, name) for name in glob.glob(parts[0], root_dir=folder)]
        for match in matches:
            yield from _glob(match, parts[1:])


def files_in(path: str, is_hidden: IsHidden) -> list[str]:
    found = [path]
    if os.path.isdir(path):
        found = [file for files in _listings(path, is_hidden).values() for file in files]
    for file in found:
        if not os.path.isfile(file):
            raise InputError(
                f"{file} cannot be read: it is a pipe, a device or a broken link, and workers "
                "need a real file. Save the data in a file first."
            )
    return sorted(found, key=lambda file: file.split(os.sep))


def _listings(top: str, is_hidden: IsHidden) -> dict[str, list[str]]:
    """`top` and each folder under it, once, with the paths of its files."""
    listings: dict[str, list[str]] = {}
    waiting = deque([top])
    seen = set(Path(top).resolve().parents)  # a link back up would lead in a circle
    while waiting:
        folder = waiting.popleft()
        if (real := Path(folder).resolve()) in seen:
            continue
        seen.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from None
        files = listings.setdefault(folder, [])
        for child in (os.path.join(folder, name) for name in names if not is_hidden(name)):
            if not os.path.isdir(child):
                files.append(child)
            elif os.path.islink(child):
                waiting.append(child)  # last, so that a folder goes by its own name if it can
            else:
                waiting.appendleft(child)
    return listings


def _expand_remote(url: str) -> list[str]:
    import fsspec

    try:
        system, path = fsspec.url_to_fs(url)
        matches = [path] if system.exists(path) else sorted(system.glob(path))
        found = [file for match in matches for file in sorted(system.find(match))]
    except Exception as error:  # each file system has exceptions of its own
        raise InputError(f"{url} cannot be opened: {error}") from None
    # In "zip://*.txt::books.zip", what follows "::" says where the archive is.
    outer = "".join(url.partition("::")[1:])
    return [
        system.unstrip_protocol(file) + outer
        for file in found
        if file == path or not any(map(_is_clutter, file.split("/")[-2:]))
    ]


def _is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith((".", "~$"))


def names_of(paths: list[str]) -> list[str]:
    routes = [_route(path) for path in paths]
    levels = zip(*(route[:-1] for route in routes), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    names = ["/".join(route[shared:]).lstrip("/") for route in routes]
    return names if len(set(names)) == len(names) else paths  # URLs may differ only after "?"


def _route(path: str) -> list[str]:
    if is_web(path):
        url = urlsplit(path)
        return [url.netloc.rpartition("@")[2], *filter(None, unquote(url.path).split("/"))]
    if is_url(path):
        return path.partition("::")[0].split("/")
    return path.split(os.sep)


def _not_found(path: str) -> InputError:
    folder, name = os.path.split(path)
    if any(wildcard in path for wildcard in "*?"):
        return InputError(f"No file matches {path}. Check the folder and the pattern.")
    if not os.path.isdir(folder):
        return InputError(
            f"There is no folder {clip(folder, 300)}, so {short(name)} cannot be read. Check the "
            f"path. One that is not absolute starts from {os.getcwd()}."
        )
    neighbours = os.listdir(folder) if os.access(folder, os.R_OK) else []
    same = [other for other in neighbours if other.lower() == name.lower()]
    hint = f" Did you mean {same[0]!r}?" if same else did_you_mean(name, neighbours)
    return InputError(
        f"There is no file or folder {short(name)} in {folder}.{hint or ' Check the path.'}"
    )
