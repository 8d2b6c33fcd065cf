"""The bank lab, a first taste of replication: one account, one depositor and one backup."""

from mrlab.labs.replication.contract import Balance, Deposit, Enquiry, View
from mrlab.network.hosting import Send, Timer
from mrlab.network.messages import Message

__all__ = ["Balance", "Deposit", "Enquiry", "Message", "Send", "Timer", "View"]
