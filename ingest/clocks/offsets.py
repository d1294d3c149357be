"""Remembers which clocks differ from the API server's, and records it."""

from collections.abc import Callable
from datetime import datetime, timedelta

from ingest.records.parts import Metadata
from ingest.records.record import ClockOffset, Message, Recorder

WATCHER = "watcher"
RECORD_EVERY = timedelta(minutes=5)
# A time further off is damaged, rather than from a clock.
MAX_OFFSET = timedelta(days=366)
MAX_CLOCKS = 10_000
_NONE = timedelta(0)


class ClockOffsets:
    def __init__(self, recorder: Recorder, emit: Callable[[Message], object]) -> None:
        self.known: dict[str, timedelta] = {}
        self._recorder, self._emit = recorder, emit
        self._recorded_at: dict[str, datetime] = {}

    def of(self, clock: str) -> timedelta:
        """How far it is ahead."""
        return self.known.get(clock, _NONE)

    def has_about(self, offset: timedelta, slack: timedelta) -> bool:
        return any(abs(known - offset) <= slack for clock, known in list(self.known.items()) if clock != WATCHER)

    def set(self, clock: str, offset: timedelta, at: datetime) -> None:
        offset = timedelta(seconds=round(offset.total_seconds()))
        if abs(offset) > MAX_OFFSET or not (offset or clock in self.known):
            return
        if (
            abs(offset - self.of(clock)) <= timedelta(seconds=1)
            and at - self._recorded_at.get(clock, at) < RECORD_EVERY
        ):
            return
        if len(self.known) >= MAX_CLOCKS:
            self.known, self._recorded_at = {}, {}
        self.known[clock], self._recorded_at[clock] = offset, at
        if not offset:
            del self.known[clock], self._recorded_at[clock]
        self.note(clock, offset, at)

    def note(self, clock: str, offset: timedelta, at: datetime) -> None:
        """Records an offset without allowing for it."""
        subject = ClockOffset(Metadata(clock), offset_seconds=int(offset.total_seconds()))
        self._emit(self._recorder.message(subject, at, "inferred", is_approximate=True))
