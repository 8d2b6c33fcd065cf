"""The mutations lab: a chunk's primary and secondaries, in steps 4 to 7 of a GFS write."""

from mrlab.gfs.hosted.contract import (
    Append,
    Applied,
    Change,
    Disk,
    Full,
    Lease,
    Retry,
    Write,
    Written,
)
from mrlab.network.hosting import Send, Timer
from mrlab.network.messages import Message

__all__ = [
    "Append",
    "Applied",
    "Change",
    "Disk",
    "Full",
    "Lease",
    "Message",
    "Retry",
    "Send",
    "Timer",
    "Write",
    "Written",
]
