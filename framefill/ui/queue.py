"""The conversions, which run one at a time in the order in which they came."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import RLock

from framefill.errors import Cancelled, FramefillError
from framefill.jobs.chunked.store import discard_chunks
from framefill.ui import journal
from framefill.ui.conversion import Conversion
from framefill.ui.orders import Order


class Queue:
    """It starts with the jobs that an earlier run left unfinished. `tidy` is told which inputs are still needed."""

    def __init__(self, workers: int | None, tidy: Callable[[Collection[Path]], None]) -> None:
        self._workers, self._tidy = workers, tidy
        self._lock, self._executor = RLock(), ThreadPoolExecutor(1)
        self._conversions = {id: Conversion(order, id, "stopped") for id, order in journal.read()}

    def __iter__(self) -> Iterator[Conversion]:
        return iter(list(self._conversions.values()))

    def __getitem__(self, id: str) -> Conversion:
        if conversion := self._conversions.get(id):
            return conversion
        raise FramefillError("that job is no longer in the queue")

    @property
    def outputs(self) -> set[Path]:
        """Those that are yet to be written."""
        return {Path(conversion.order.output) for conversion in self if conversion.is_unfinished}

    def add(self, order: Order) -> Conversion:
        """It takes the place of earlier attempts at the same result, and carries on from their chunks."""
        with self._lock:
            for earlier in self:
                if earlier.order.output == order.output and earlier.state in ("stopped", "failed", "cancelled"):
                    self._forget(earlier)
            conversion = Conversion(order)
            self._conversions[conversion.id] = conversion
            if not order.dropped:  # The copy does not outlast this run.
                journal.write(conversion.id, order)
            self._executor.submit(self._run, conversion)
        return conversion

    def refuse(self, input: Path, error: str) -> Conversion:
        """List a job that failed before it had an output."""
        conversion = Conversion(Order(str(input), {}, ""), state="failed", error=error)
        self._conversions[conversion.id] = conversion
        return conversion

    def cancel(self, conversion: Conversion) -> None:
        with self._lock:
            if conversion.state == "waiting":
                self._end(conversion, "cancelled")
            elif conversion.state == "running":
                conversion.interruption = Cancelled

    def remove(self, conversion: Conversion) -> None:
        """Take a job that has ended off the list. Its result stays, but the chunks of an unfinished one go."""
        with self._lock:
            if conversion.is_unfinished:
                raise FramefillError("cancel the job first")
            self._forget(conversion)
            if conversion.state != "done" and (output := conversion.order.output) and Path(output) not in self.outputs:
                with suppress(FramefillError):  # Another run has taken them up.
                    discard_chunks(Path(output))
            self.tidy()

    def tidy(self) -> None:
        self._tidy([Path(conversion.order.input) for conversion in self if conversion.is_unfinished])

    def stop(self) -> None:
        """Break off as Ctrl-C does in the terminal, so that the next run can carry on."""
        with self._lock:
            self._executor.shutdown(wait=False, cancel_futures=True)
            for conversion in self:
                conversion.interruption = conversion.interruption or KeyboardInterrupt

    def close(self) -> None:
        self.stop()
        self._executor.shutdown()

    def _run(self, conversion: Conversion) -> None:
        with self._lock:
            if conversion.state != "waiting":
                return
            conversion.state = "running"
        self._end(conversion, conversion.run(self._workers))

    def _end(self, conversion: Conversion, state: str) -> None:
        with self._lock:
            if state != "stopped":
                journal.erase(conversion.id)
            conversion.state = state
        self.tidy()

    def _forget(self, conversion: Conversion) -> None:
        self._conversions.pop(conversion.id, None)
        journal.erase(conversion.id)
