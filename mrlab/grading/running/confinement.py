"""Keeps a notebook's kernel away from the rest of the machine, by means of bubblewrap.

The kernel gets its own files, processes and network. The runner stays outside with the tests'
expected outputs, and talks to the kernel through sockets in the scratch folder.

If students hand in scripts, the kernel runs only the instructor's tests. Each script then starts
in a second confinement within the first, which has neither the tests nor hidden/.
"""

import hashlib
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mrlab.errors import InputError, MrlabError
from mrlab.grading.running import mounts
from mrlab.grading.running.precompiling import precompile
from mrlab.grading.running.scratch import scratch_folder
from mrlab.machine import confined

HINT = (
    "Notebooks are confined: they see only Python and the assignment's own files. "
    "Share more with --allow PATH, or the network with --allow-network."
)
_ISOLATION = """--unshare-all --unshare-user --hostname localhost --cap-drop ALL
    --die-with-parent --new-session --dev /dev"""
# To start a confinement, a process must not be root, and must write to its own part of /proc.
_TO_NEST = """--uid 1000 --gid 1000 --ro-bind /proc/sys /proc/sys
    --ro-bind-try /proc/sysrq-trigger /proc/sysrq-trigger"""
# Where the kernel finds the parts of its scratch folder. It can write nowhere else.
_WRITABLE = {
    "work": "/notebook/work",
    "sockets": "/notebook/sockets",
    "tmp": "/tmp",
    "shm": "/dev/shm",
}
_CHECKPOINTS = ".ipynb_checkpoints"  # where Jupyter keeps a copy of the source
_TRIAL = "import mrlab, importlib.util as u; assert u.find_spec('ipykernel'), 'no ipykernel'"

_ELSEWHERE = """That needs Linux, with the package bubblewrap. Install it and mrlab, and grade:
  on Windows, in WSL 2
  on macOS, in a Linux virtual machine or in Docker"""
_INSTALL = """That needs the program bubblewrap (bwrap). Install it in one of these ways:
  sudo apt install bubblewrap                  on Debian and Ubuntu
  sudo dnf install bubblewrap                  on Fedora and Red Hat
  conda install -c conda-forge bubblewrap      if you cannot use sudo"""
_APPARMOR = """On Ubuntu 24.04 and later, AppArmor must allow bubblewrap. Run these once:
  echo 'abi <abi/4.0>, profile mrlab-bwrap {program} flags=(unconfined) {{ userns, }}' \\
    | sudo tee /etc/apparmor.d/mrlab-bwrap
  sudo apparmor_parser -r /etc/apparmor.d/mrlab-bwrap"""
_DOCKER = """In Docker, start the container with these options:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\
  --security-opt systempaths=unconfined"""
_OTHERWISE = "Elsewhere, ask the machine's administrator to allow unprivileged user namespaces."
_NO_NESTING = (
    "Each script needs a confinement within another. Ask the machine's administrator to allow "
    "user namespaces within user namespaces."
)
_NO_PYTHON = "Python does not start inside. If it needs another folder, share that with --allow."


class CannotConfine(MrlabError):
    def __init__(self, advice: str) -> None:
        super().__init__(
            "Nothing was graded, because students' code cannot be confined here.\n\n"
            f"{advice}\n\n"
            "Or pass --unconfined. A notebook can then read, change and delete all that you can."
        )


@dataclass(frozen=True)
class Confinement:
    """Make one with `confine`, which proves that it works."""

    program: str
    mounts: list[str]
    variables: dict[str, str]  # the kernel gets these in place of the grader's
    network: bool
    terms: str  # differs whenever a notebook could do something else
    for_scripts: bool = False

    def command(self, scratch: Path) -> list[str]:
        """The words to put before a command, to run it confined to this scratch folder."""
        words = [self.program, *_ISOLATION.split(), "--proc", "/proc"]
        for name, place in _WRITABLE.items():
            words += ["--bind", str(scratch / name), place]
        if self.network:
            words.append("--share-net")
        else:
            (scratch / "hosts").write_text("127.0.0.1 localhost\n")
            words += ["--ro-bind", str(scratch / "hosts"), "/etc/hosts"]
        words += self.mounts
        if self.for_scripts:
            words += [*_TO_NEST.split(), "--setenv", confined.VARIABLE, json.dumps(self.inner())]
        else:
            words += ["--remount-ro", "/proc"]  # or root could still change settings in /proc/sys
        words += ["--remount-ro", "/", "--remount-ro", "/dev"]
        return [*words, "--chdir", _WRITABLE["work"], "--"]

    def inner(self) -> list[str]:
        """The words that the kernel's side puts before a student's script."""
        words = [self.program, *_ISOLATION.split(), *["--share-net"] * self.network]
        for place in ("/tmp", "/dev/shm"):
            words += ["--bind", confined.TEMPORARY, place]
        words += self.mounts
        # /dev/stdin leads through /proc. Linux shows no memory or files of processes further out.
        work = _WRITABLE["work"]
        for place in ("/proc", "/etc/hosts", f"{work}/scripts", f"{work}/files"):
            words += ["--ro-bind-try", place, place]
        words += ["--bind", confined.WRITABLE, confined.WRITABLE]
        words += ["--remount-ro", "/", "--remount-ro", "/dev"]
        return [*words, "--chdir", confined.CURRENT, "--"]


def confine(
    *,
    private: Iterable[Path] = (),
    allow: Iterable[Path] = (),
    network: bool = False,
    scripts: bool = False,
) -> Confinement:
    """A confinement that hides `private` wherever it is, and shares `allow` read-only.

    With `scripts`, each Streaming program that the kernel starts is confined once more.
    """
    if sys.platform != "linux":
        raise CannotConfine(f"{_ELSEWHERE}\n\n{_DOCKER}")
    if not (program := shutil.which("bwrap")):
        raise CannotConfine(_INSTALL)
    secrets = [path.resolve() for path in private]
    secrets += [saved for path in secrets if (saved := path.parent / _CHECKPOINTS).is_dir()]
    allowed = sorted({_checked(path, secrets) for path in allow})
    shared = [file for path in allowed for file in _files_in(path.resolve())]
    python = mounts.python_paths() + mounts.network_paths() * network + [Path(program)] * scripts
    hidden = [*mounts.to_hide([*secrets, *_personal_folders()], python)]
    hidden += filter(_is_channel, shared)
    confinement = Confinement(
        program,
        mounts.options(python + allowed, hidden),
        _variables(python + allowed),
        network,
        f"confined, network={network}, {_fingerprint([*allowed, *shared])}",
        scripts,
    )
    _try_out(confinement)
    precompile()
    return confinement


def _personal_folders() -> list[Path]:
    """The home folder, and the one that holds every notebook's scratch folder."""
    folders = [os.path.expanduser("~"), tempfile.gettempdir()]
    return [Path(folder).resolve() for folder in folders if os.path.isdir(folder)]


def _checked(path: Path, secrets: list[Path]) -> Path:
    if not os.path.exists(path := path.expanduser()):
        raise InputError(f"--allow {path}: there is no such file or folder.")
    real = path.resolve()
    reached = [p for p in [*secrets, *_personal_folders()] if p.is_relative_to(real)]
    reached += [real for p in [*secrets, Path("/proc"), Path("/dev")] if real.is_relative_to(p)]
    reached = reached or [file for file in _files_in(real) if _is_private(file)]
    if reached:
        raise InputError(
            f"--allow {path} would let students' code read {reached[0]}. Put the data in a folder "
            "of its own, away from solutions, submissions and grades, and allow that."
        )
    return path.absolute()


def _files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, _, names in os.walk(path):
        yield from (Path(folder, name) for name in names)


def _is_private(file: Path) -> bool:
    """Whether it is another assignment's source, or stands in another grading folder."""
    if file.name == "grading.json":
        return True
    is_notebook = file.suffix == ".ipynb" and file.is_file() and os.access(file, os.R_OK)
    return is_notebook and not file.is_symlink() and b"BEGIN SOLUTION" in file.read_bytes()


def _is_channel(file: Path) -> bool:
    """A socket or a pipe leads to another program, even from a read-only folder."""
    return not file.is_symlink() and (file.is_socket() or file.is_fifo())


def _fingerprint(paths: list[Path]) -> str:
    """Shared data may be too large to read each time, so this goes by sizes and times."""
    facts = [(str(p), (stat := p.lstat()).st_size, stat.st_mtime_ns) for p in sorted(paths)]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _variables(shown: list[Path]) -> dict[str, str]:
    variables = {
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "USER": "student",
        **dict.fromkeys(["HOME", "TMPDIR", "IPYTHONDIR"], _WRITABLE["tmp"]),
    }
    if site.ENABLE_USER_SITE:
        variables["PYTHONUSERBASE"] = site.getuserbase()
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH"):  # as far as they lead to something shown
        folders = [Path(text).absolute() for text in os.environ.get(name, "").split(":") if text]
        kept = [f for f in folders if any(f.is_relative_to(p) or f == p.parent for p in shown)]
        if kept:
            variables[name] = ":".join(map(str, kept))
    return variables


def _try_out(confinement: Confinement) -> None:
    def complaint(*command: str) -> str:
        with scratch_folder() as scratch:
            words = [*confinement.command(scratch), *command]
            run = subprocess.run(words, env=confinement.variables, capture_output=True)
        lines = run.stderr.decode(errors="replace").splitlines() or ["It gave no reason."]
        return f"bubblewrap failed: {lines[-1]}" if run.returncode else ""

    if not (said := complaint(sys.executable, "-c", _TRIAL)):
        places = (confined.TEMPORARY, confined.WRITABLE, confined.CURRENT)
        inner = ["/dev/shm" if word in places else word for word in confinement.inner()]
        if confinement.for_scripts and (said := complaint(*inner, "true")):
            raise CannotConfine(f"{said}\n{_NO_NESTING}")
        return
    if not complaint("true"):
        raise CannotConfine(f"{said}\n{_NO_PYTHON}")
    apparmor = _APPARMOR.format(program=Path(confinement.program).resolve())
    raise CannotConfine("\n\n".join([said, apparmor, _DOCKER, _OTHERWISE]))
