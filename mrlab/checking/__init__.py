"""Find the bug that passes on a laptop and fails on a cluster.

MapReduce leaves many choices to the framework, and a correct job gives one answer whatever they
are. A `Plan` is one set of those choices. `execution` follows a plan, `probes` lists the pairs of
plans worth comparing, `shrinking` cuts the input down, and `advice` puts the result into words.
"""

from typing import TYPE_CHECKING

from mrlab.lazy import loader

if TYPE_CHECKING:
    from mrlab.checking.report import Finding, Report
    from mrlab.checking.search import check

__all__ = ["Finding", "Report", "check"]
# The processes that try a job need only `execution`, and start sooner without the rest.
__getattr__ = loader(__name__, {"Finding": "report", "Report": "report", "check": "search"})
__dir__ = __all__.copy
