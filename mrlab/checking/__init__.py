"""Find the bug that passes on a laptop and fails on a cluster.

MapReduce leaves many choices to the framework, and a correct job gives one answer whatever they
are. A `Plan` is one set of those choices. `execution` follows a plan, `probes` lists the pairs of
plans worth comparing, `shrinking` cuts the input down, and `advice` puts the result into words.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mrlab.checking.report import Finding, Report
    from mrlab.checking.search import check

__all__ = ["Finding", "Report", "check"]


def __getattr__(name: str) -> Any:
    """Load on first use: the processes that try a job need only `execution`, and start sooner."""
    if name not in __all__:
        raise AttributeError(f"module 'mrlab.checking' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'search' if name == 'check' else 'report'}"), name)


def __dir__() -> list[str]:
    return list(__all__)
