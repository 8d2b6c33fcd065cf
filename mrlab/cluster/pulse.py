"""Pings. They carry news out and progress back, and tell a silent worker from a dead one.

Silence alone proves nothing: a mapper in one long C call answers no pings either, and killing it
would only send the task to block the next worker. So the back end examines a silent worker.
"""

import time

from mrlab.cluster import on_worker
from mrlab.cluster.backend import Backend, Link
from mrlab.cluster.flights import Flight
from mrlab.scheduling.state import Assignment
from mrlab.tasks.site import CLOSING, NO_RECORD

BEAT = 0.1  # seconds
SILENT_BEATS = 10  # before a worker is examined
STUCK = 1.5  # seconds for a stopped attempt to end
STUCK_TOO_LONG = 30.0  # by now its worker is worth restarting, even if that loses map output


class Pulse:
    def __init__(self, backend: Backend, flights: dict[Assignment, Flight]) -> None:
        self._backend, self._flights = backend, flights

    def take(self) -> None:
        """Called at every beat while there is a job."""
        spawn = self._backend.listener.spawn
        for link in list(self._backend.links.values()):
            link.silence += 1
            if not link.ping or link.ping.done():
                link.ping = spawn(self.ping(link))
            if link.silence > SILENT_BEATS:
                link.last_silent = time.monotonic()
                if link.silence % 5 == 0 and (not link.examination or link.examination.done()):
                    link.examination = spawn(self._backend.examine(link))
        for flight in list(self._flights.values()):
            if flight.link.silence > 1:  # in one long C call, such as a regular expression
                self.look_in_on(flight)
            if flight.stopped_at:
                self._free_slot(flight, time.monotonic() - flight.stopped_at)

    def look_in_on(self, flight: Flight) -> None:
        path = on_worker.gasp_path(flight.link.folder, flight.order.name)
        if (record := self._backend.peek_at_gasp(path)) is not None:
            _note_record(flight.attempt, record)

    async def ping(self, link: Link) -> None:
        backend = self._backend
        flights = [flight for flight in self._flights.values() if flight.link is link]
        unwanted = [flight.order.name for flight in flights if flight.stopped_at]
        sources = {region.holder for f in flights for region in getattr(f.order, "regions", [])}
        lost = list(sources - {other.holder for other in backend.links.values()})
        try:
            holder, progress = await backend.ping(link, unwanted, lost)
        except Exception:
            return  # silence is judged at the beat
        link.silence = 0
        if holder != link.holder:
            backend.drop(link, "its process was replaced", crashed=True)
        elif not unwanted:
            backend.listener.stalled(link, None)
        for flight in flights:
            attempt = flight.attempt
            if attempt.running and flight.order.name in progress:
                attempt.progress, record = progress[flight.order.name]
                attempt.record.details["progress"] = attempt.progress
                _note_record(attempt, record)

    def _free_slot(self, flight: Flight, waited: float) -> None:
        """An attempt in a sleep or a C call cannot be stopped, except with its whole process."""
        if waited > STUCK:
            stuck = f"is stuck in {flight.order.task}, which is no longer wanted"
            self._backend.listener.stalled(flight.link, stuck)
            if flight.attempt.job.over or waited > STUCK_TOO_LONG:
                self._backend.restart(flight.link.name, "it was stuck, and is being restarted")


def _note_record(attempt: Assignment, record: int) -> None:
    # There is no record during a spill, which a mapper that yields without end is often in.
    if record not in (NO_RECORD, attempt.at_record):
        attempt.at_record = None if record == CLOSING else record
        attempt.at_since = attempt.job.now
