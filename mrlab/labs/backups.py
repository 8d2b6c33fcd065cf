"""The backups lab: a primary and its backups keep one text, through failovers and retries."""

from mrlab.labs.replication.contract import Add, Get, Ready, Value, View
from mrlab.network.hosting import Send, Timer
from mrlab.network.messages import Message

__all__ = ["Add", "Get", "Message", "Ready", "Send", "Timer", "Value", "View"]
