"""Reads watch notifications. With `observed_at` they are a recording, which covers its own span."""

from datetime import datetime
from functools import lru_cache
from typing import Union

import msgspec

from ingest.files.record_builder import Collector
from ingest.files.recorded_spans import RecordedFile
from ingest.records.events import Event
from ingest.records.kinds import KINDS
from ingest.records.parts import Object, Time, decode_pairs

_AnyKind = Union[tuple(kind.type for kind in KINDS.values())]  # type: ignore[valid-type]  # noqa: UP007


class _Notification(msgspec.Struct, gc=False):
    observed_at: Time
    type: str
    object: _AnyKind  # type: ignore[valid-type]


_decode = msgspec.json.Decoder(_Notification, dec_hook=decode_pairs).decode


@lru_cache(256)
def _is_of_its_group(kind: type, api_version: str | None) -> bool:
    return (api_version or "").rpartition("/")[0] == KINDS[kind.__name__].group


class Recording:
    """One file of it."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._file: RecordedFile | None = None

    def try_line(self, line: str) -> bool:
        """The fast path: straight from text to the allow-list. What it declines is read the general way."""
        try:
            notification = _decode(line)
        except (ValueError, RecursionError):
            return False
        subject: Object = notification.object
        if not _is_of_its_group(type(subject), subject.api_version) or (
            type(subject) is Event and not subject.involved_object
        ):
            return False
        self.add(subject, notification.observed_at, notification.type)
        return True

    def add(self, subject: Object, at: datetime, type_: str) -> None:
        self._file = self._file or self._collector.start_recording()
        if self._collector.add_recorded(subject, at, type_):
            self._file.see(subject, at, type_)

    def see_broken_line(self) -> None:
        if self._file:
            self._file.is_cut = True
