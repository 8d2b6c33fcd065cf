"""Dask's message streams, set up for one small task at a time."""

from collections import deque
from typing import Any


def send_at_once(*streams: Any) -> None:
    """Dask holds messages back to batch them, which would idle a worker between its tasks.

    It also keeps the last thousand, and an order can carry a whole split.
    """
    for stream in streams:
        stream.interval = 0
        stream.recent_message_log = deque(maxlen=0)
