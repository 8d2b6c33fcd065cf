"""Which files a confined notebook sees: Python, the system's programs, and what is shared.

All else is absent, rather than forbidden. Python often lives among private things, such as in the
home folder or beside the solutions, so only the parts of it that programs need are shown.
"""

import json
import os
import site
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution
from importlib.util import find_spec
from pathlib import Path

from mrlab.bundled import bundled

# Not all of share/: nbgrader keeps submissions there, and Jupyter keeps its secrets.
_OF_EACH_PREFIX = """bin sbin lib lib32 lib64 libexec pyvenv.cfg ssl/cacert.pem ssl/cert.pem
    share/ca-certificates share/fontconfig share/fonts share/matplotlib share/zoneinfo"""
_OF_ETC = """alternatives fonts ld.so.cache localtime matplotlibrc mime.types os-release protocols
    services ca-certificates pki/ca-trust pki/tls/certs ssl/cert.pem ssl/certs"""
_FOR_THE_NETWORK = "gai.conf hosts nsswitch.conf resolv.conf"


def python_paths() -> list[Path]:
    """What Python, its packages and the system's programs need."""
    prefixes = {"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix, sys.base_exec_prefix}
    paths = [Path(prefix, part) for prefix in prefixes for part in _OF_EACH_PREFIX.split()]
    paths += [Path("/etc", part) for part in _OF_ETC.split()]
    paths += [Path(sys.executable), Path(__file__).parents[2], bundled("datasets")]
    if site.ENABLE_USER_SITE:
        paths.append(Path(site.getusersitepackages()))
    for folder in map(Path, sys.path):
        if folder.name in ("site-packages", "dist-packages"):
            paths += [folder, *_editable_packages(folder)]
    return sorted({path.absolute() for path in paths if os.path.exists(path)})


def network_paths() -> list[Path]:
    return [path for name in _FOR_THE_NETWORK.split() if (path := Path("/etc", name)).exists()]


def _editable_packages(site_packages: Path) -> Iterator[Path]:
    """After `pip install -e`, the package alone. The project around it may hold solutions."""
    for record in site_packages.glob("*.dist-info/direct_url.json"):
        if json.loads(record.read_bytes()).get("dir_info", {}).get("editable"):
            project = Distribution.at(record.parent)
            names = project.read_text("top_level.txt") or project.name.lower().replace("-", "_")
            for spec in map(find_spec, filter(str.isidentifier, names.split())):
                if spec and spec.origin:
                    origin = Path(spec.origin)
                    yield origin.parent if spec.submodule_search_locations else origin


def options(shown: list[Path], hidden: list[Path]) -> list[str]:
    """bubblewrap's options to show these paths read-only, and to cover those within them."""
    chosen = {link: ["--symlink", os.readlink(link)] for path in shown for link in _links(path)}
    chosen |= {real: ["--ro-bind", str(real)] for real in map(Path.resolve, shown)}
    covers = {path: ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull] for path in hidden}
    chosen |= covers
    words = []
    for path in sorted(chosen):  # a folder comes before what is in it
        around = next((folder for folder in path.parents if folder in chosen), None)
        is_there = around is not None and around not in covers
        if is_there == (path in covers):
            words += [*chosen[path], str(path)]
    for folder in [words[at + 1] for at, word in enumerate(words) if word == "--tmpfs"]:
        words += ["--remount-ro", folder]
    return words


def _links(path: Path) -> Iterator[Path]:
    """Each symbolic link on the way to `path`. A venv's `python` is often a chain of them."""
    for step in [*reversed(path.parents), path]:
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links(link.parent / os.readlink(link))


def to_hide(private: Iterable[Path], shown: list[Path]) -> Iterator[Path]:
    """What to cover, if a course is kept among Python's own files: as much of it as can be."""
    real = {path.resolve() for path in shown}
    needed = [*real, Path(os.__file__).resolve()]
    for path in private:
        if real.isdisjoint(path.parents):
            continue
        if not path.exists():
            path.mkdir(parents=True)  # the grading folder: only what is there can be covered
        inside = [folder for folder in reversed(path.parents) if real & set(folder.parents)]
        yield next((folder for folder in inside if not _is_pythons(folder, needed)), path)


def _is_pythons(folder: Path, needed: list[Path]) -> bool:
    return (folder / "__init__.py").exists() or any(p.is_relative_to(folder) for p in needed)
