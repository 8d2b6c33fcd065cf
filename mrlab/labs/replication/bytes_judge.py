"""The promises of the mutations lab. They are about bytes on disks, and what clients are told.

Serial numbers are the student's own affair: the judge never looks at one.
"""

from collections import defaultdict
from dataclasses import dataclass

from mrlab.display import short
from mrlab.gfs import messages as m
from mrlab.gfs.replica import Mutation
from mrlab.gfs.system.world import GfsWorld
from mrlab.network.messages import Packet
from mrlab.student import Broken

LEASED = "Only a primary whose lease still runs starts a mutation."
EVERYWHERE = "What is acknowledged is on every replica, at the offset that the client was given."
ONE_ORDER = "Where mutations overlap, every replica has them in the same order."
UNHARMED = "A record or padding never lands on acknowledged bytes."
PADDED = "A chunk is called full only when the record does not fit, and every replica is padded."


@dataclass
class PushStory:
    """What has become of one push of bytes."""

    request: m.Mutate
    primary: str
    asked: float
    leased: bool = False  # when the request arrived
    first_written: float | None = None


class BytesJudge:
    def __init__(self, world: GfsWorld) -> None:
        self.world, self.witness = world, world.witness
        self.stories: dict[str, PushStory] = {}
        self.acknowledged: dict[int, list[Mutation]] = defaultdict(list)
        self.fresh: list[Mutation] = []  # answers since the last look
        self.looked_at: dict[tuple[str, int], int] = {}  # how many writes, of each replica

    def sent(self, packet: Packet) -> None:
        message = packet.message
        if isinstance(message, m.Mutate):
            self.stories[message.push] = PushStory(message, packet.receiver, packet.sent)
        elif isinstance(message, m.Mutated):
            self.fresh.append(message.mutation)

    def received(self, packet: Packet) -> None:
        if isinstance(request := packet.message, m.Mutate):
            self.stories[request.push].leased = self.leads(packet.receiver, request.handle)

    def leads(self, server: str, handle: int) -> bool:
        return self.world.servers[server].lease_on(handle) is not None

    def look(self) -> None:
        touched = {answer.handle for answer in self.fresh}
        for server, disk in self.witness.disks.items():
            for handle, written in disk.written.items():
                if (old := self.looked_at.get((server, handle), 0)) != len(written):
                    self.looked_at[server, handle] = len(written)
                    touched.add(handle)
                    for mutation in written[old:]:
                        self.check_first_write(server, mutation)
        while self.fresh:
            self.check_answer(self.fresh.pop(0))
        for handle in sorted(touched):
            self.check_chunk(handle)

    def check_first_write(self, server: str, mutation: Mutation) -> None:
        story = self.stories.get(mutation.push)
        if not story:
            text = f"{server} applied {short(mutation.push)}, which no client has asked for."
            raise Broken(LEASED, text)
        if story.first_written is not None:
            return
        story.first_written = self.world.clock.time
        if not (self.leads(server, mutation.handle) if server == story.primary else story.leased):
            raise Broken(
                LEASED,
                f"At {story.first_written:.1f} s, {story.primary} held no lease, but went ahead "
                f"with {self.name(mutation)}. A lease can run out, or be taken back, while clients "
                "still have it in their caches.",
            )
        size, length = self.world.settings.chunk_size, len(self.data(mutation))
        if mutation.action == "padding" and mutation.offset + length <= size:
            raise Broken(
                PADDED,
                f"{server} padded chunk {mutation.handle} from offset {mutation.offset}, but the "
                f"{length} bytes of {short(self.data(mutation))} fit there: a chunk has {size}.",
            )

    def check_answer(self, answer: Mutation) -> None:
        story, size = self.stories[answer.push], self.world.settings.chunk_size
        if answer.action == "padding":
            for server, replica in self.witness.current(answer.handle).items():
                if replica.length < size:
                    raise Broken(
                        PADDED,
                        f"{story.primary} said that chunk {answer.handle} is full, but its replica "
                        f"on {server} has only {replica.length} of {size} bytes.",
                    )
        elif (
            story.request.offset not in (None, answer.offset)
            or not 0 <= answer.offset <= size - answer.length
        ):
            where = (
                "outside the chunk"
                if story.request.offset is None
                else f"but it was to go at {story.request.offset}"
            )
            said = (
                f"{story.primary} said that {short(self.data(answer))} is at offset {answer.offset}"
            )
            raise Broken(EVERYWHERE, f"{said}, {where}.")
        else:
            self.acknowledged[answer.handle].append(answer)

    def check_chunk(self, handle: int) -> None:
        if not self.acknowledged[handle]:
            return
        tops = {server: self.tops(server, handle) for server in self.witness.replicas(handle)}
        for server, replica in self.witness.current(handle).items():
            for promised in self.acknowledged[handle]:
                for byte, value in enumerate(self.data(promised), promised.offset):
                    if replica.data[byte : byte + 1] == bytes([value]):
                        continue
                    if promise := self.breach(server, promised, byte, tops):
                        top = tops[server].get(byte)
                        raise Broken(promise, self.explain(promise, server, promised, top))

    def tops(self, server: str, handle: int) -> dict[int, Mutation]:
        """For each byte of a replica, the mutation that wrote it last."""
        written = self.witness.disks[server].written[handle]
        return {byte: one for one in written for byte in range(one.offset, one.end)}

    def breach(
        self, server: str, promised: Mutation, byte: int, tops: dict[str, dict[int, Mutation]]
    ) -> str | None:
        """Something else is at an acknowledged byte. Only a later write may be."""
        top = tops[server].get(byte)
        if top is None or top.push == promised.push:
            return EVERYWHERE
        had_it = self.has_had(server, promised)
        if top.action != "write":
            return UNHARMED if had_it else EVERYWHERE
        is_older = (self.stories[top.push].first_written or 0) < self.stories[promised.push].asked
        is_under_elsewhere = any(
            _same(tops[other].get(byte), promised) and self.has_had(other, top) for other in tops
        )
        return (ONE_ORDER if had_it else EVERYWHERE) if is_older or is_under_elsewhere else None

    def has_had(self, server: str, mutation: Mutation) -> bool:
        written = self.witness.disks[server].written[mutation.handle]
        return any(_same(one, mutation) for one in written)

    # Words

    def data(self, mutation: Mutation) -> bytes:
        _, data = self.witness.pushed[mutation.push]
        assert isinstance(data, bytes)
        return data

    def name(self, mutation: Mutation) -> str:
        if mutation.action == "padding":
            return f"the padding from offset {mutation.offset}"
        what = "record" if mutation.action == "append" else "write"
        return f"the {what} {short(self.data(mutation))} at offset {mutation.offset}"

    def explain(self, promise: str, server: str, promised: Mutation, top: Mutation | None) -> str:
        said = f"{self.stories[promised.push].primary} acknowledged {self.name(promised)}"
        if promise == EVERYWHERE or top is None:
            wrong = f"{server} does not have it there"
        elif promise == ONE_ORDER:
            wrong = f"{server} applied it before {self.name(top)}, which comes first elsewhere"
        else:
            wrong = f"{server} has {self.name(top)} on top of it"
        held = (
            f"\n  {name}: {replica.data.replace(bytes(1), b'.').decode() or '(empty)'}"
            for name, replica in self.witness.current(promised.handle).items()
        )
        return f"{said}, but {wrong}.\nChunk {promised.handle} now holds:{''.join(held)}"


def _same(one: Mutation | None, other: Mutation) -> bool:
    return one is not None and (one.push, one.offset, one.action) == (
        other.push,
        other.offset,
        other.action,
    )
