"""Learn MapReduce and the Google File System in Jupyter, on real Dask workers.

This module only re-exports. Each name loads on first use, so that `import mrlab` is quick
and a worker process loads no more than its tasks need.
"""

from mrlab.lazy import loader

__version__ = "0.2.0"

_HOMES = {
    "Job": "job",
    "run": "engine",
    "start": "engine",
    "Run": "engine",
    "Cluster": "cluster",
    "count": "counters",
    "read_text": "inputs",
    "read_csv": "inputs",
    "read_jsonl": "inputs",
    "read_parts": "inputs",
    "named": "inputs",
    "Trace": "trace",
    "simulate": "simulation",
    "Workload": "simulation",
    "check": "checking",
    "MrlabError": "errors",
    "JobError": "errors",
    "InputError": "errors",
}
_MODULES = [
    "algorithms",
    "course",
    "datasets",
    "faults",
    "gfs",
    "grading",
    "labs",
    "partitioners",
    "plots",
    "policies",
    "questions",
    "reference",
    "simulation",
    "streaming",
    "widgets",
]

__all__ = [*_HOMES, *_MODULES]
__getattr__ = loader(__name__, _HOMES | {name: name for name in _MODULES})
__dir__ = __all__.copy
