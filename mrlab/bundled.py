"""Where the lessons and data tables that ship with mrlab are."""

from pathlib import Path


def bundled(name: str) -> Path:
    """The folder `name`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    in_wheel = package / "_bundled" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
