"""Find the bug that passes on a laptop and fails on a cluster.

MapReduce leaves many choices to the framework, and a correct job gives one answer whatever they
are. A `Plan` is one set of those choices. `execution` follows a plan, `probes` lists the pairs of
plans worth comparing, `shrinking` cuts the input down, and `advice` puts the result into words.
"""

from mrlab.checking.report import Finding, Report
from mrlab.checking.search import check

__all__ = ["Finding", "Report", "check"]
