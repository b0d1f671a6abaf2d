"""The conversions, which run one at a time in the order in which they came."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import RLock

from framefill.errors import Cancelled, FramefillError
from framefill.jobs.chunked.store import discard_chunks
from framefill.jobs.manifest import Manifest
from framefill.jobs.video_folder import distinct_names
from framefill.ui.conversion import Conversion, Request
from framefill.ui.failures import explain
from framefill.ui.journal import Journal
from framefill.ui.orders import Order

SIGNAL_SECONDS = 1  # Ctrl-C ends FFmpeg before we hear of it, and so may be the cause of a failure this recent.


class Queue:
    """It starts with the jobs that earlier runs left unfinished. `tidy` is told which inputs are still needed.

    A job's record, its result's name and its work folder are its own until it is done or the user gives it up.
    """

    def __init__(self, workers: int | None, tidy: Callable[[Collection[Path]], None]) -> None:
        self._workers, self._tidy, self._journal = workers, tidy, Journal()
        self._lock, self._is_stopping = RLock(), False
        self._checker, self._runner = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._conversions = {id: Conversion(order, id, "stopped") for id, order in self._journal.adopt()}

    def __iter__(self) -> Iterator[Conversion]:
        return iter(list(self._conversions.values()))

    def __getitem__(self, id: str) -> Conversion:
        if conversion := self._conversions.get(id):
            return conversion
        raise FramefillError("that job is no longer in the queue")

    def add(self, orders: Sequence[Order]) -> list[Conversion]:
        """They are all listed and recorded at once, and then checked in the background."""
        request, now = Request(), time.time_ns()
        added = [Conversion(order, f"{now}-{number:06}", request=request) for number, order in enumerate(orders)]
        manifest_of = cache(Manifest)
        results = {one for one in added if manifest_of((path := Path(one.order.input)).parent).seems_ours(path)}
        with self._lock:
            self._conversions |= {conversion.id: conversion for conversion in added}
            for conversion in added:
                if conversion in results and len(results) < len(added):
                    self._end(conversion, "skipped", "framefill made this video")
                else:
                    self._start(conversion)
        return added

    def retry(self, conversion: Conversion) -> None:
        with self._lock:
            if conversion.can_retry:
                fresh = Conversion(conversion.order, conversion.id, resumes=conversion.is_resumable)
                self._conversions[fresh.id] = fresh
                self._start(fresh)

    def answer(self, conversion: Conversion, existing: str, for_all: bool) -> None:
        """Say what to do about a name that is taken: "replace", "keep" or "skip"."""
        with self._lock:
            if for_all:
                conversion.request.answer = existing
            for other in self:
                is_meant = other is conversion or (for_all and other.request is conversion.request)
                if is_meant and other.state == "asking":
                    self._resolve(other, existing)

    def cancel(self, conversion: Conversion) -> None:
        with self._lock:
            if conversion.state == "running":
                conversion.interruption = Cancelled
            elif conversion.is_unfinished:
                self._withdraw(conversion, "cancelled")

    def remove(self, conversion: Conversion) -> None:
        """Take a job that has ended off the list. Its result stays, but the chunks of an unfinished one go."""
        with self._lock:
            if conversion.is_unfinished:
                raise FramefillError("cancel the job first")
            self._give_up(conversion)

    def tidy(self) -> None:
        self._tidy([Path(conversion.order.input) for conversion in self if conversion.is_unfinished])

    def stop(self) -> None:
        """Break off as Ctrl-C does in the terminal, so that the next run can carry on."""
        with self._lock:
            self._is_stopping = True
            for conversion in self:
                conversion.interruption = conversion.interruption or KeyboardInterrupt
                if conversion.state == "failed" and conversion.ended_at > time.monotonic() - SIGNAL_SECONDS:
                    self._journal.write(conversion.id, conversion.order)

    def close(self) -> None:
        self.stop()
        for executor in (self._checker, self._runner):
            executor.shutdown(cancel_futures=True)
        for conversion in self:
            order = conversion.order
            if order.dropped and not (order.output and order.work_folder.exists()):  # Its input goes with this run.
                self._journal.erase(conversion.id)
        self._journal.close()

    def _start(self, conversion: Conversion) -> None:
        self._journal.write(conversion.id, conversion.order)
        self._checker.submit(self._check, conversion)

    def _check(self, conversion: Conversion) -> None:
        order = conversion.order
        try:
            order = order if order.output or conversion.state != "checking" else order.planned()[0]
            with self._lock:
                if conversion.state == "checking" and not self._is_stopping:
                    conversion.order = order
                    self._settle_name(conversion)
        except Exception as error:
            with self._lock:
                if conversion.state == "checking" and not self._is_stopping:
                    self._end(conversion, "failed", explain(error, Path(order.input)))

    def _settle_name(self, conversion: Conversion) -> None:
        """Two videos never share a name. Only the user can settle a clash with a file, or with the same video's job."""
        order, others = conversion.order, [other for other in self if other is not conversion]
        taken = conversion.request.names | {Path(other.order.input) for other in others if other.is_unfinished}
        taken |= {Path(o.order.output) for o in others if o.holds_name and o.order.identity != order.identity}
        [name] = distinct_names([(Path(order.input), Path(order.output))], taken)
        self._name(conversion, name)
        if rival := self._rival_of(conversion):
            is_same = rival.order.options == order.options
            if is_same and rival.is_unfinished:
                self._end(conversion, "skipped", "the same job is in the queue already")
                return
            if is_same or (rival.state == "failed" and not rival.order.work_folder.exists()):
                self._take_over(conversion, rival)
                rival = None
        if not (rival or conversion.order.would_replace_unasked):
            self._wait(conversion)
        elif existing := conversion.request.answer:
            self._resolve(conversion, existing)
        else:
            conversion.clash = "file" if rival is None else "queued" if rival.is_unfinished else "unfinished"
            conversion.state = "asking"

    def _rival_of(self, conversion: Conversion) -> Conversion | None:
        holders = (other for other in self if other.holds_name and other.state != "asking" and other is not conversion)
        return next((other for other in holders if other.order.output == conversion.order.output), None)

    def _take_over(self, conversion: Conversion, earlier: Conversion) -> None:
        """It carries on from the chunks of the `earlier` attempt, and need not ask what that one has asked."""
        conversion.order = replace(conversion.order, overwrite=earlier.order.overwrite, replaces=earlier.order.replaces)
        conversion.resumes = True
        self._journal.write(conversion.id, conversion.order)
        self._forget(earlier)

    def _resolve(self, conversion: Conversion, existing: str) -> None:
        if existing == "replace":
            if rival := self._rival_of(conversion):
                self._give_up(rival)
            conversion.order = conversion.order.replacing()
            self._wait(conversion)
        elif existing == "keep":
            taken = conversion.request.names | {Path(other.order.output) for other in self if other.holds_name}
            self._name(conversion, conversion.order.numbered_name(taken))
            self._wait(conversion)
        else:
            self._withdraw(conversion, "skipped")

    def _name(self, conversion: Conversion, path: Path) -> None:
        """Its chunks go with it."""
        conversion.request.names.add(path)
        if path != Path((old := conversion.order).output):
            conversion.order = old.moved_to(path)
            if conversion.resumes:
                with suppress(OSError):
                    old.work_folder.rename(conversion.order.work_folder)

    def _wait(self, conversion: Conversion) -> None:
        conversion.state = "waiting"
        self._journal.write(conversion.id, conversion.order)
        self._runner.submit(self._run_next)

    def _run_next(self) -> None:
        with self._lock:
            conversion = next((conversion for conversion in self if conversion.state == "waiting"), None)
            if conversion is None or self._is_stopping:
                return
            conversion.state = "running"
        self._end(conversion, *conversion.run(self._workers))

    def _withdraw(self, conversion: Conversion, state: str) -> None:
        """A job that has not started again is as it was before, chunks and all."""
        self._end(conversion, "stopped" if conversion.resumes else state)

    def _end(self, conversion: Conversion, state: str, reason: str | None = None) -> None:
        with self._lock:
            conversion.reason, conversion.state, conversion.ended_at = reason, state, time.monotonic()
            if not conversion.is_resumable:
                self._journal.erase(conversion.id)
            self.tidy()

    def _give_up(self, conversion: Conversion) -> None:
        if conversion.state == "running":
            conversion.interruption = Cancelled
            return
        if conversion.holds_name:
            with suppress(FramefillError):  # Another run has taken them up.
                discard_chunks(Path(conversion.order.output))
        self._forget(conversion)

    def _forget(self, conversion: Conversion) -> None:
        conversion.state = "cancelled"
        self._conversions.pop(conversion.id, None)
        self._journal.erase(conversion.id)
        self.tidy()
