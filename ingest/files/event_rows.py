"""What event tables and `kubectl describe` share: ages, and rows that become Events."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from ingest.files.rebuilt_events import rebuild_event, spelled_kind
from ingest.records.events import Event
from ingest.records.log_formats import TIME_PATTERN, parse_time
from ingest.records.parts import Reference

AGE = rf"(?:(?:\d{{1,4}}[ydhms]){{1,3}}|<unknown>|<invalid>|{TIME_PATTERN})"
SEEN = rf"(?P<last>{AGE})(?: \(x(?P<count>\d{{1,9}}) over (?P<first>{AGE})\))?"

_UNIT_SECONDS = {"y": 31_536_000, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_MAX_AGE = timedelta(days=3650)


@dataclass
class Row:
    subject: Reference
    type: str
    reason: str
    message: str
    last: str
    first: str | None = None
    count: int = 1
    component: str | None = None
    twin: int = 0
    """Numbers the rows of one table that read the same."""


class RowCollector:
    def __init__(self, take: Callable[[Row], None]) -> None:
        self._take = take
        self._twins: Counter[int] = Counter()

    def start_table(self) -> None:
        self._twins.clear()

    def add(self, row: Row) -> None:
        subject = row.subject
        subject.kind = spelled_kind(subject.kind)
        likeness = hash((subject.kind, subject.namespace, subject.name, row.reason, row.message))
        row.twin = self._twins[likeness]
        self._twins[likeness] += 1
        self._take(row)


def event_of(row: Row) -> tuple[Event, tuple[timedelta, timedelta] | None]:
    """Also returns its first and last age, unless the row has times."""
    component = row.component and re.split(r"[ ,]", row.component.strip("{}"))[0]
    event = rebuild_event(row.subject, row.type, row.reason, component, row.message.strip(), row.count, row.twin)
    if last_at := parse_time(row.last):
        event.first_timestamp, event.last_timestamp = parse_time(row.first) or last_at, last_at
        return event, None
    # Before kubectl 1.4, the first age had the first column.
    ages = [age_of(text) for text in (row.first, row.last) if text and text[0].isdigit()] or [timedelta(0)]
    return event, (max(ages), min(ages))


def age_of(text: str) -> timedelta:
    seconds = sum(int(amount) * _UNIT_SECONDS[unit] for amount, unit in re.findall(r"(\d+)([ydhms])", text))
    return min(timedelta(seconds=seconds), _MAX_AGE)
