"""Pings. They carry news out and progress back, and find a worker that has frozen.

One whose process has ended is found sooner, by `Workers.watch`.

Silence alone proves nothing: a mapper in one long C call answers no pings either, and killing it
would only send the task to block the next worker. So a silent worker is examined.
"""

import time

from mrlab.cluster.attempts import RunningAttempt
from mrlab.cluster.workers import Connection, Workers
from mrlab.mapreduce.messages import AttemptId, Progressed

BEAT = 0.1  # seconds
SILENT_BEATS = 10  # before a worker is examined
STUCK = 1.5  # seconds for a stopped attempt to end
STUCK_TOO_LONG = 30.0  # by now its worker is worth restarting, even if that loses map output


class Pings:
    def __init__(self, workers: Workers, running: dict[AttemptId, RunningAttempt]) -> None:
        self._workers, self._running = workers, running

    def beat(self) -> None:
        workers = self._workers
        for each in list(workers.connections.values()):
            each.silence += 1
            if not each.ping or each.ping.done():
                each.ping = workers.spawn(self.ping(each))
            if each.silence > SILENT_BEATS:
                each.last_silent = time.monotonic()
                if each.silence % 5 == 0 and (not each.examination or each.examination.done()):
                    each.examination = workers.spawn(workers.examine(each))
        for attempt in list(self._running.values()):
            if attempt.connection.silence > 1:  # in one long C call, such as a regular expression
                self.look_in_on(attempt)
            if attempt.stopped_at:
                self._free_slot(attempt, time.monotonic() - attempt.stopped_at)

    def look_in_on(self, attempt: RunningAttempt) -> None:
        record = self._workers.peek_at_gasp(attempt.connection, attempt.order.name)
        if record is not None:
            attempt.job.seen(attempt.id, record)

    async def ping(self, connection: Connection) -> None:
        workers = self._workers
        attempts = [each for each in self._running.values() if each.connection is connection]
        unwanted = [attempt.order.name for attempt in attempts if attempt.stopped_at]
        sources = {region.holder for a in attempts for region in getattr(a.order, "regions", [])}
        lost = list(sources - {other.holder for other in workers.connections.values()})
        try:
            holder, positions = await workers.ping(connection, unwanted, lost)
        except Exception:
            return  # silence is judged at the beat
        connection.silence = 0
        if holder != connection.holder:
            workers.drop(connection, "its process was replaced", crashed=True)
        elif not unwanted:
            workers.stall(connection, None)
        for attempt in attempts:
            if attempt.order.name in positions:
                progress, record = positions[attempt.order.name]
                attempt.job.seen(attempt.id, record, progress)
                workers.post(Progressed(attempt.id.job, {attempt.id: progress}))

    def _free_slot(self, attempt: RunningAttempt, waited: float) -> None:
        """An attempt in a sleep or a C call cannot be stopped, except with its whole process."""
        if waited > STUCK and self._workers.is_current(attempt.connection):
            stuck = f"is stuck in {attempt.id.task}, which is no longer wanted"
            self._workers.stall(attempt.connection, stuck)
            if attempt.job.scheduled.over or waited > STUCK_TOO_LONG:
                self._workers.restart(attempt.id.worker, "it was stuck, and is being restarted")
