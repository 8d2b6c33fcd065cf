"""A fault as plain data, so that a schedule of them can be written down, searched and shrunk."""

from dataclasses import KW_ONLY, dataclass, fields

from mrlab.errors import MrlabError, whole_number
from mrlab.gfs.system.checks import checked_seconds, one_of

ROLES = ("primary", "secondary", "client", "shadow")
OPTIONS = {  # what each action takes, besides `after`
    "crash": ("seconds",),
    "isolate": ("seconds", "only_from"),
    "drop": ("step", "label", "times"),
    "delay": ("seconds", "step", "label", "times"),
    "corrupt": (),
}
LONGEST_FAULT = 3600
RECEIVERS = {
    1: ("master",),
    2: ("client",),
    3: ("primary", "secondary", "chunkserver", "client"),
    4: ("primary", "chunkserver"),
    5: ("secondary", "chunkserver"),
    6: ("primary", "chunkserver"),
    7: ("client",),
}
LABELS = (
    *("create", "delete", "undelete", "rename", "snapshot", "list", "locate", "read"),
    *("find_primary", "push", "mutate", "apply", "new_version", "grant", "revoke"),
    *("clone", "fetch", "copy", "heartbeat", "orders", "log", "catch_up", "poll"),
)


@dataclass(frozen=True, repr=False)
class Fault:
    """A "crash", "isolate", "drop", "delay" or "corrupt" that happens `after` so many messages.

    `target` is a node, a rack, or the "primary" or a "secondary" of the newest lease; for a drop
    or a delay it is the receiver. `seconds` is how long a crash, an isolation or a delay lasts.
    `step`, `label` and `times` choose messages, as in `FileSystem.drop`; `only_from` is as in
    `FileSystem.isolate`.

    >>> Fault("drop", "secondary", step=5)
    Fault('drop', 'secondary', step=5)
    """

    action: str
    target: str | None = None
    _: KW_ONLY
    after: int = 0
    seconds: float | None = None
    step: int | None = None
    label: str | None = None
    times: int = 1
    only_from: str | None = None

    def __post_init__(self) -> None:
        one_of("a kind of fault", self.action, OPTIONS)
        whole_number("after", self.after, least=0)
        whole_number("times", self.times, least=1)
        takes = ("after", *OPTIONS[self.action])
        if extra := [name for name in self._options() if name not in takes]:
            raise MrlabError(
                f"A {self.action!r} fault has no use for {extra[0]}=, so leave it out. It takes "
                f"{', '.join(takes)}; after=20 makes it happen once 20 messages have gone by."
            )
        if self.seconds is not None or self.action == "delay":
            checked_seconds(self.seconds, most=LONGEST_FAULT)
        if self.action in ("drop", "delay"):
            self._check_messages()
        elif self.target is None:
            raise MrlabError(f"Say what to {self.action}: Fault({self.action!r}, 'primary'), say.")
        elif self.action == "corrupt" and str(self.target).startswith(("master", "shadow")):
            raise MrlabError(f"{self.target} holds no chunks to corrupt. Name a chunkserver.")

    def _options(self) -> dict[str, object]:
        """The keyword options that were given."""
        defaults = {field.name: field.default for field in fields(self) if field.kw_only}
        return {n: value for n, value in vars(self).items() if value != defaults.get(n, value)}

    def _check_messages(self) -> None:
        if self.label is not None:
            one_of("a message's label", self.label, LABELS)
        if self.step is None:
            return
        if whole_number("step", self.step, least=1) > 7:
            raise MrlabError(f"A write has steps 1 to 7, but step is {self.step}.")
        receivers = RECEIVERS[self.step]
        if self.target and str(self.target).partition("-")[0] not in receivers:
            raise MrlabError(
                f"No message of step {self.step} goes to {self.target!r}: they go to "
                f"{receivers[0]!r}. Name that receiver, or leave it out."
            )

    def __repr__(self) -> str:
        parts = [repr(self.action), *([repr(self.target)] if self.target else [])]
        parts += [f"{name}={value!r}" for name, value in self._options().items()]
        return f"Fault({', '.join(parts)})"
