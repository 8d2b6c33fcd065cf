"""The Google File System, to step through, break and rewind.

To learn how it works, read client.py, chunkserver.py and master.py, in that order. They talk
only by messages (node.py, network.py). "§" refers to Ghemawat, Gobioff and Leung, SOSP 2003.
"""

from mrlab.gfs.calls import Client, Operation
from mrlab.gfs.capacity import master_limits
from mrlab.gfs.chunks import Chunk
from mrlab.gfs.erasure import Stripe, compare_storage
from mrlab.gfs.explorer import Search, explore, play
from mrlab.gfs.faults import Fault
from mrlab.gfs.filesystem import File, FileSystem
from mrlab.gfs.microbenchmarks import throughput
from mrlab.gfs.records import RecordReader, RecordWriter
from mrlab.gfs.register import Register, compare_acknowledgements
from mrlab.gfs.stories import scenario, scenarios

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
