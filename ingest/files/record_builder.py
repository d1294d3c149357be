"""Turns what the readers find into records, and keeps the tally of an import."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import IO, Literal, NamedTuple

from ingest.clocks.dump_time import DumpTime
from ingest.clocks.offsets import WATCHER
from ingest.clocks.recorder_clock import RecorderClock
from ingest.clocks.writers import WriterClocks
from ingest.files.event_rows import Row, event_of
from ingest.files.objects import Unusable, read_object
from ingest.files.pastes.joining import Paste
from ingest.files.recorded_spans import RecordedFile, coverage_of
from ingest.records.events import Event
from ingest.records.leases import NODE_LEASE_NAMESPACE, Lease
from ingest.records.parts import Object, Reference
from ingest.records.record import Log, Message, Origin, Recorder
from ingest.records.years import POSSIBLE_YEARS

SPOOL_BATCH = 500
MAX_SKIP_REASONS = 200
# A log can run on for a while after the newest time that the objects beside it hold.
YEAR_SLACK = timedelta(days=31)
CLOCK_SKEW = timedelta(minutes=1)
# A recording waits in memory until its clock is known, for this many lines at most.
MAX_HELD = 20_000


@dataclass
class Skipped:
    count: int = 0
    places: list[str] = field(default_factory=list)


@dataclass
class Summary:
    files: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    captured_at: datetime | None = None
    captured_from: Literal["flag", "data", "file"] | None = None
    """Set if some record needed a capture time."""
    later_time: datetime | None = None
    """Set if the data contradicts the capture time that was given."""
    whole_objects: int = 0
    """Those that were saved as JSON or YAML, other than Events."""
    unwell: list[Reference] = field(default_factory=list)
    """The pasted objects that do not look healthy."""


class _Undated(NamedTuple):
    subject: Object
    origin: Origin
    file_time: datetime
    is_deleted: bool = False
    yearless: datetime | None = None
    ages: tuple[timedelta, timedelta] | None = None
    logged_at: datetime | None = None


class Collector:
    """Logs, and what has no time of its own, wait on disk, already cut and masked, until the clocks are known."""

    def __init__(self, cluster: str, emit: Callable[[Message], None], captured_at: datetime | None = None) -> None:
        self.summary = Summary()
        self.file_time = datetime.now(UTC)
        self.recorder = Recorder(cluster)
        self.emit = emit
        self.paste = Paste()
        self._captured_at = captured_at
        self._newest: datetime | None = None
        self._dump_time, self._recorder_clock = DumpTime(), RecorderClock()
        self._clocks = WriterClocks(self.recorder, emit)
        self._recorded_files: list[RecordedFile] = []
        self._held: list[tuple[Object, datetime, str]] = []
        self._recorder_offset: timedelta | None = None
        self._recorded_until: datetime | None = None
        self._waiting: list[_Undated] = []
        self._spool: IO[bytes] | None = None
        self._cleanup = ExitStack()

    def add(self, subject: Object, at: datetime, origin: Origin, is_deleted: bool = False) -> bool:
        """Returns whether its time is possible."""
        if not self._is_possible(subject, at):
            return False
        self._dump_time.see(subject, at)
        if type(subject) is Log:
            self._defer(_Undated(subject, origin, self.file_time, logged_at=at))
        elif self._is_kept(subject):
            self._record(subject, at, origin, is_deleted, False)
        return True

    def start_recording(self) -> RecordedFile:
        self._recorder_clock.start_file()
        self._recorded_files.append(RecordedFile())
        return self._recorded_files[-1]

    def add_recorded(self, subject: Object, at: datetime, type_: str) -> bool:
        """Takes a watch notification. Returns whether its time is possible."""
        if not self._is_possible(subject, at):
            return False
        if not self._is_kept(subject):
            return True
        self._see_whole(subject)
        if self._recorder_offset is not None:
            self._record_watched(subject, at - self._recorder_offset, type_)
            return True
        self._held.append((subject, at, type_))
        self._recorder_clock.see(subject, at, type_)
        if self._recorder_clock.is_known or len(self._held) >= MAX_HELD:
            self._release_held()
        return True

    def add_undated(self, subject: Object, origin: Origin = "list", is_deleted: bool = False) -> None:
        self._dump_time.see(subject)
        if origin != "inferred":
            self._see_whole(subject)
        if self._is_kept(subject):
            self._defer(_Undated(subject, origin, self.file_time, is_deleted))

    def add_yearless(self, subject: Object, at: datetime) -> None:
        self._defer(_Undated(subject, "list", self.file_time, yearless=at))

    def add_row(self, row: Row) -> None:
        event, ages = event_of(row)
        if ages:
            self._defer(_Undated(event, "inferred", self.file_time, ages=ages))
        else:
            self.add_undated(event, "inferred")

    def skip(self, reason: str, place: str, count: int = 1) -> None:
        if reason not in self.summary.skipped and len(self.summary.skipped) >= MAX_SKIP_REASONS:
            reason = "for yet other reasons"
        skipped = self.summary.skipped.setdefault(reason, Skipped())
        skipped.count += count
        if len(skipped.places) < 1000 and place not in skipped.places[-1:]:
            skipped.places.append(place)

    def finish(self) -> Summary:
        self._finish_recordings()
        self.paste.settle()
        for row in self.paste.rows:
            self.add_row(row)
        self._newest, left_out = self._dump_time.newest()
        if pasted_at := self.paste.earliest_end():
            self._newest = max(pasted_at, self._newest or pasted_at)
        if self._recorded_until:
            self._newest = max(self._recorded_until, self._newest or self._recorded_until)
        with self._cleanup:
            for undated in self._spooled():
                if left_out and self._newest:
                    self._clocks.correct(undated.subject, self._newest, False)
                self._date(undated)
        self._add_pasted_objects()
        if left_out and self._newest and not (self._captured_at or self._recorded_until or self._clocks.offsets.known):
            self._clocks.offsets.note(*left_out, self._newest)
        if self._captured_at and self._newest and self._newest > self._captured_at + CLOCK_SKEW:
            self.summary.later_time = self._newest
        return self.summary

    def _see_whole(self, subject: Object) -> None:
        self.paste.see_real(subject)
        self.summary.whole_objects += type(subject) is not Event

    def _add_pasted_objects(self) -> None:
        self.summary.unwell = self.paste.unwell()
        for fields, is_missing in self.paste.objects(self._captured_at or self._newest or self.file_time):
            try:
                self._date(_Undated(read_object(fields, {}), "inferred", self.file_time, is_missing))
            except Unusable as error:
                self.skip(str(error), fields["metadata"]["name"])

    def _release_held(self) -> None:
        self._recorder_offset = offset = self._recorder_clock.offset()
        held, self._held = self._held, []
        for subject, at, type_ in held:
            self._record_watched(subject, at - offset, type_)

    def _record_watched(self, subject: Object, at: datetime, type_: str) -> None:
        self._clocks.correct(subject, at, type_ != "DELETED")
        self._record(subject, at, "watch", type_ == "DELETED", False)

    def _finish_recordings(self) -> None:
        if ends := [file.last for file in self._recorded_files if file.last]:
            self._release_held()
            offset = self._recorder_offset or timedelta(0)
            self._recorded_until = max(ends) - offset
            self._clocks.offsets.set(WATCHER, offset, self._recorded_until)
            for message in coverage_of(self._recorded_files, self.recorder, offset):
                self.emit(message)

    def _is_possible(self, subject: Object, at: datetime) -> bool:
        if at.year not in POSSIBLE_YEARS:
            self.skip("record with an impossible time", subject.metadata.name)
        return at.year in POSSIBLE_YEARS

    def _is_kept(self, subject: Object) -> bool:
        if type(subject) is Lease and subject.metadata.namespace == NODE_LEASE_NAMESPACE:
            self.skip("node Lease, which tells nothing of leaders", NODE_LEASE_NAMESPACE)
            return False
        return True

    def _defer(self, undated: _Undated) -> None:
        if self._captured_at and not undated.logged_at:
            return self._date(undated)
        self._waiting.append(undated)
        if len(self._waiting) >= SPOOL_BATCH:
            self._spool = self._spool or self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            pickle.dump(self._waiting, self._spool)
            self._waiting = []
        return None

    def _spooled(self) -> Iterator[_Undated]:
        if self._spool:
            end = self._spool.tell()
            self._spool.seek(0)
            while self._spool.tell() < end:
                yield from pickle.load(self._spool)
        yield from self._waiting

    def _date(self, undated: _Undated) -> None:
        if undated.logged_at and isinstance(undated.subject, Log):
            logged_at = self._clocks.log_time(undated.subject, undated.logged_at)
            return self._record(undated.subject, logged_at, undated.origin, False, False)
        exact = self._captured_at or self._newest
        at = exact or undated.file_time
        summary, subject = self.summary, undated.subject
        summary.captured_at = max(at, summary.captured_at or at)
        summary.captured_from = "flag" if self._captured_at else "data" if exact else "file"
        if undated.ages and isinstance(subject, Event):
            subject.first_timestamp, subject.last_timestamp = (at - age for age in undated.ages)
        is_approximate = not exact or bool(undated.ages or undated.yearless)
        observed_at = with_year(undated.yearless, at) if undated.yearless else at
        return self._record(subject, observed_at, undated.origin, undated.is_deleted, is_approximate)

    def _record(self, subject: Object, at: datetime, origin: Origin, is_deleted: bool, is_approximate: bool) -> None:
        try:
            message = self.recorder.message(subject, at, origin, is_deleted, is_approximate)
        except UnicodeError:
            return self.skip("object whose text is not valid Unicode", ascii(subject.metadata.name))
        self.summary.kinds[type(subject).__name__] += 1
        return self.emit(message)


def with_year(yearless: datetime, reference: datetime) -> datetime:
    """The latest year that does not put the time well after the reference."""
    year = reference.year + 1
    while True:
        try:
            if (dated := yearless.replace(year=year)) <= reference + YEAR_SLACK:
                return dated
        except ValueError:
            pass  # 29 February
        year -= 1
