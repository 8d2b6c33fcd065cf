"""The messages of the backups lab and the bank lab. Between servers, students use their own."""

from mrlab.network.messages import Message


class View(Message):
    """The monitor says who the primary and its backups are. Each view has a higher number."""

    number: int
    primary: str
    backups: tuple[str, ...]


class Ready(Message):
    """The primary tells the monitor that every backup of that view has all that it has."""

    view: int


class Add(Message):
    """A client asks for `letter` to go on the end of the text. A retry has the same `number`."""

    number: int
    letter: str


class Get(Message):
    """A client asks for the text."""

    number: int


class Value(Message):
    """The answer to the `Add` or `Get` with that number: the whole text."""

    number: int
    text: str


class Deposit(Message):
    """The depositor pays `amount` in. A retry has the same `number`."""

    number: int
    amount: int


class Enquiry(Message):
    """A client asks for the balance."""

    number: int


class Balance(Message):
    """The answer to the `Deposit` or `Enquiry` with that number."""

    number: int
    amount: int
