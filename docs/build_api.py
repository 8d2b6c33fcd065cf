"""Write docs/api.md from the public names' own signatures and docstrings.

A test compares the two, so a change to the public surface always shows in a diff of that page.
"""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import mrlab

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

A name is public if it is on this page, and programs written against it keep working in later
releases. `python docs/build_api.py` writes the page from the source, and its examples run as tests.
"""
# Classes that users are handed, and never make.
RETURNED = [
    "engine.inspection.stages.Stage",
    "engine.inspection.stages.ShuffleStage",
    "engine.inspection.records.Records",
    "engine.inspection.lineage.Lineage",
    "counters.Counters",
    "tasks.orders.Skipped",
    "trace.Event",
    "trace.Attempt",
    "inputs.source.Source",
    "checking.Report",
    "checking.Finding",
]
NOT_MADE_BY_USERS = {
    "Run",
    "Trace",
    "Chain",
    "Client",
    "Operation",
    "Chunk",
    "File",
    "Search",
    "Progress",
    "Question",
}
FOR_THE_ENGINE = {"Source.split", "Source.fingerprint", "Run.as_source", "Chain.as_source"}
REPLICATION_LABS = ("backups", "mutations", "leases", "bank")


def page() -> str:
    exported = {name: getattr(mrlab, name) for name in mrlab.__all__}
    at_the_root = [exported["simulate"], exported["Workload"]]
    lines = [INTRODUCTION, "## mrlab\n"]
    for name, thing in exported.items():
        lines += [] if inspect.ismodule(thing) else entry(name, thing)
    lines.append("## What they return\n")
    for path in RETURNED:
        home, _, name = path.rpartition(".")
        lines += entry(name, getattr(import_module(f"mrlab.{home}"), name), made=False)
    for module in filter(inspect.ismodule, exported.values()):
        lines += [f"## {module.__name__}\n", inspect.getdoc(module).split("\n\n")[0] + "\n"]
        for name in (name for name in module.__all__ if getattr(module, name) not in at_the_root):
            lines += entry(name, getattr(module, name))
    seen = []
    for module in (import_module(f"mrlab.labs.{lab}") for lab in REPLICATION_LABS):
        lines += [f"## {module.__name__}\n", inspect.getdoc(module) + "\n"]
        shared = [name for name in module.__all__ if name in seen]
        lines += [f"It also has {', '.join(f'`{name}`' for name in shared)}.\n"] * bool(shared)
        for name in (name for name in module.__all__ if name not in shared):
            lines += entry(name, getattr(module, name))
        seen += module.__all__
    return "\n".join(lines)


def entry(name: str, thing, *, made: bool = True) -> Iterator[str]:
    yield f"### {name}\n"
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    if callable(thing) and made and not is_error and name not in NOT_MADE_BY_USERS:
        yield f"`{name}{signature(thing)}`\n"
    elif fields := field_names(thing):
        yield f"Fields: {', '.join(f'`{field}`' for field in fields)}.\n"
    if callable(thing) or inspect.ismodule(thing):
        yield prose(thing.__doc__)
    if inspect.isclass(thing) and (listed := list(members(name, thing))):
        yield "\n".join(listed) + "\n"


def field_names(thing) -> list[str]:
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else []
    names = [field.name for field in fields] or getattr(thing, "_fields", [])
    return [name for name in names if not name.startswith("_")]


def members(owner: str, cls: type) -> Iterator[str]:
    documented = {path.rpartition(".")[2] for path in RETURNED} - {cls.__name__}
    ours = [
        c for c in cls.__mro__ if c.__module__.startswith("mrlab") and c.__name__ not in documented
    ]
    for name in dict.fromkeys(name for base in ours for name in vars(base)):
        member = getattr(cls, name)
        is_policy = issubclass(cls, mrlab.policies.Policy) and owner != "Policy"
        if name.startswith("_") or is_policy or f"{owner}.{name}" in FOR_THE_ENGINE:
            continue
        if isinstance(member, property) or inspect.isfunction(member) or inspect.ismethod(member):
            call = "" if isinstance(member, property) else signature(member)
            summary = (inspect.getdoc(member) or "").split(">>>")[0]
            prefix = owner if inspect.ismethod(member) else ""  # a class method
            yield f"- `{prefix}.{name}{call}`: {' '.join(summary.split())}".removesuffix(": ")


def signature(thing) -> str:
    """Without annotations, which print differently in each version of Python."""
    found = inspect.signature(thing.__init__ if is_widget(thing) else thing)
    parameters = [
        p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"
    ]
    text = str(inspect.Signature(parameters))
    return re.sub(r"<function ([\w.<>]+) at 0x\w+>", r"\1", text)


def is_widget(thing) -> bool:
    return inspect.isclass(thing) and hasattr(thing, "class_traits")


def prose(docstring: str | None) -> str:
    paragraphs = inspect.cleandoc(docstring or "").split("\n\n")
    return (
        "\n\n".join(f"```pycon\n{p}\n```" if p.startswith(">>>") else p for p in paragraphs) + "\n"
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
