"""The comments that mean something: nbgrader's regions, nbval's switches and mrlab's markers."""

import re

from mrlab.errors import InputError
from mrlab.grading.notebooks.notebook import SavedCell, section

SOLUTION, HIDDEN_TESTS, MARK_SCHEME = "SOLUTION", "HIDDEN TESTS", "MARK SCHEME"

# Editors drop a cell's metadata, but they keep its text. So each graded cell names itself.
MARKER = re.compile(
    r"^[ \t]*(?:#|<!--) *mrlab (?P<role>answer|test): *(?P<id>[\w.-]*\w[\w.-]*)"
    r"(?: \((?P<points>\d+(?:\.\d+)?) points?)?.*\n?",
    re.MULTILINE,
)


def marker(kind: str, role: str, name: str, remark: str) -> str:
    words = f"mrlab {role}: {name} ({remark})"
    return f"# {words}" if kind == "code" else f"<!-- {words} -->"


def with_marker(text: str, line: str) -> str:
    """`text` under the marker `line`. A cell magic has to stay first, so it goes below that."""
    if text.lstrip().startswith("%%"):
        magic, _, body = text.lstrip().partition("\n")
        is_python = re.match(r"%%(time|timeit|capture|prun)\b", magic)
        return f"{magic}\n{line}\n{body}" if is_python else text
    return f"{line}\n{text}".rstrip("\n")


def essence(text: str) -> str:
    """What is left of a cell without markers and spacing, to tell whether it was edited."""
    return "".join(MARKER.sub("", text).split())


def has_code(text: str) -> bool:
    return any(line.strip()[:1] not in ("", "#") for line in text.splitlines())


def has_region(text: str, region: str) -> bool:
    return re.search(f"(BEGIN|END) {region}", text) is not None


def replace_regions(text: str, region: str, stub: str, where: str) -> str:
    """`text` with `stub` in place of all from each BEGIN `region` line to its END line."""
    kept, inside = [], False
    for number, line in enumerate(text.split("\n"), 1):
        begins, ends = f"BEGIN {region}" in line, f"END {region}" in line
        if (begins and inside) or (ends and not inside):
            missing = "END" if begins else "BEGIN"
            raise InputError(f"{where} needs a line with {missing} {region} before line {number}.")
        if begins:
            indent = line[: len(line) - len(line.lstrip())]
            kept += [indent + stub_line for stub_line in stub.splitlines()]
        elif not inside:
            kept.append(line)
        inside = begins or (inside and not ends)
    if inside:
        raise InputError(f"{where} has BEGIN {region} but no END {region}. Add that line.")
    return "\n".join(kept)


def has_switch(cell: SavedCell, switch: str) -> bool:
    """Whether a switch of nbval's, such as "NBVAL_SKIP", is in the cell as a comment or a tag."""
    tags = section(cell.json, "metadata").get("tags")
    tag = switch.lower().replace("_", "-")
    if isinstance(tags, list) and (tag in tags or tag.removeprefix("nbval-") in tags):
        return True
    return re.search(rf"^\s*#+\s*{switch}\s*$", cell.text, re.MULTILINE) is not None
