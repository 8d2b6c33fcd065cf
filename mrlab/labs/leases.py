"""The leases lab: the part of the GFS master that gives out a chunk's leases and versions."""

from mrlab.gfs.hosted.contract import (
    Accepted,
    Found,
    Heartbeat,
    Lease,
    Log,
    Lookup,
    Release,
    Released,
    Store,
    Stored,
)
from mrlab.network.hosting import Send, Timer
from mrlab.network.messages import Message

__all__ = [
    "Accepted",
    "Found",
    "Heartbeat",
    "Lease",
    "Log",
    "Lookup",
    "Message",
    "Release",
    "Released",
    "Send",
    "Store",
    "Stored",
    "Timer",
]
