"""The Google File System, to step through, break and rewind.

To learn how it works, read client.py, chunkserver.py and master/, in that order. They talk only
by messages.py, over mrlab.network. "§" refers to Ghemawat, Gobioff and Leung, SOSP 2003.
"""

from mrlab.gfs.extras.capacity import master_limits
from mrlab.gfs.extras.erasure import Stripe, compare_storage
from mrlab.gfs.extras.explorer import Search, explore, play
from mrlab.gfs.extras.microbenchmarks import throughput
from mrlab.gfs.extras.register import Register, compare_acknowledgements
from mrlab.gfs.extras.scenarios import scenario, scenarios
from mrlab.gfs.system.calls import Client, Operation
from mrlab.gfs.system.chunks import Chunk
from mrlab.gfs.system.faults import Fault
from mrlab.gfs.system.filesystem import File, FileSystem
from mrlab.gfs.system.records import RecordReader, RecordWriter

__all__ = [
    "Chunk",
    "Client",
    "Fault",
    "File",
    "FileSystem",
    "Operation",
    "RecordReader",
    "RecordWriter",
    "Register",
    "Search",
    "Stripe",
    "compare_acknowledgements",
    "compare_storage",
    "explore",
    "master_limits",
    "play",
    "scenario",
    "scenarios",
    "throughput",
]
