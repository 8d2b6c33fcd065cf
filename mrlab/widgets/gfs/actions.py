"""What the buttons under the GFS picture do. Each is a call that a student could have typed."""

from typing import TypedDict

from mrlab.errors import MrlabError
from mrlab.gfs import FileSystem
from mrlab.gfs.master.metadata import HIDDEN
from mrlab.gfs.system.filesystem import finish_calls, overview_of, will_lose_or_delay

NEW_CLIENT = "a new client"


class ButtonPress(TypedDict):
    """What static/gfs.js sends: the button, and the state of the other controls."""

    action: str
    moment: int
    client: str
    server: str
    data: str
    offset: int


def choices(fs: FileSystem) -> dict[str, object]:
    nodes = fs.trace.about["nodes"]
    return {
        "clients": [*(name for name in nodes if name.startswith("client")), NEW_CLIENT],
        "servers": [name for name in nodes if not name.startswith("client")],
        "record": min(4, fs.chunk_size // 4),
    }


def act(fs: FileSystem, path: str | None, request: ButtonPress) -> str:
    """Do as asked, and let the calls under way end. Returns what the picture will not show."""
    action = request["action"]
    notes: list[str] = []
    if action in ("append", "write", "read"):
        _call(fs, (path or "/file").partition(HIDDEN)[0], request)
    elif action in ("crash", "restart", "isolate"):
        getattr(fs, action)(request["server"])
    elif action == "drop":
        fs.drop()
    elif action == "heal":
        fs.heal()
    elif action == "expire":
        _outlast_leases(fs)
    elif action == "run":
        steps, now = fs.steps, fs.now
        fs.run()
        notes += ["Nothing is left to do."] * ((steps, now) == (fs.steps, fs.now))
    finish_calls(fs)
    if action == "drop" and will_lose_or_delay(fs):
        return "The next message will be lost. Append, write or read to send one."
    notes += ["A fault that was set earlier is still due. Heal cancels it."] * will_lose_or_delay(
        fs
    )
    return " ".join(notes)


def _call(fs: FileSystem, path: str, request: ButtonPress) -> None:
    # After a rewind, the chosen client may be one that has yet to start.
    name = request["client"]
    client = fs.client(name if name in fs.trace.about["nodes"] else None)
    if request["action"] == "read":
        client.read(path, wait=False)
        return
    data = request["data"].encode(errors="replace")
    if not data:
        raise MrlabError("There is nothing to send. Type some bytes first, such as AAAA.")
    if path not in overview_of(fs).metadata.files:
        client.create(path)
    if request["action"] == "append":
        client.append(path, data, wait=False)
    else:
        client.write(path, request["offset"], data, wait=False)


def _outlast_leases(fs: FileSystem) -> None:
    """Wait until no lease runs. One that was just used is renewed first, so look again."""

    def expiries() -> list[float]:
        leases = (lease for held in overview_of(fs).leases.values() for lease in held.values())
        return [expires for _, expires in leases if expires > fs.now]

    finish_calls(fs)
    if not expiries():
        raise MrlabError("No lease is running at this moment. A write or an append starts one.")
    while running := expiries():
        fs.advance(max(running) - fs.now + 0.01)
