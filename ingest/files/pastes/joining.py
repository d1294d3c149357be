"""Joins what the commands of a paste say of each object, and gives it times once the paste's own is known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice, product
from typing import Any

from ingest.files.event_rows import Row, age_of
from ingest.files.pastes.building import build
from ingest.files.pastes.description_fields import date_of
from ingest.files.pastes.implied import Key, add_implied_pods, implied_by_balancers, key_of
from ingest.files.pastes.messages import Complaint, Message
from ingest.files.pastes.node_states import states_of_nodes
from ingest.files.pastes.shapes import CLUSTER_SCOPED, NOW, UNNAMED, Fields, Sighting, looks_unwell
from ingest.records.parts import Object, Reference

MAX_OBJECTS = 200_000
MAX_MESSAGES = 10_000
# With more real objects of a kind than this, the import is a dump, whose tables only repeat them.
MAX_REAL_BESIDE_PASTED = 5
_STALE = timedelta(minutes=2)


@dataclass
class Paste:
    rows: list[Row] = field(default_factory=list)
    shows_events: bool = False
    last_logged_at: datetime | None = None
    has_known_lb_log: bool = False
    _sightings: dict[Key, Sighting] = field(default_factory=dict)
    _complaints: dict[tuple[object, ...], Complaint] = field(default_factory=dict)
    _real: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def see_real(self, subject: Object) -> None:
        if len(names := self._real[type(subject).__name__]) <= MAX_REAL_BESIDE_PASTED:
            names.add(subject.metadata.name)

    def see(self, new: Sighting) -> bool:
        """Returns False beyond the limit."""
        new.namespace = None if new.kind in CLUSTER_SCOPED else new.namespace
        old = self._sightings.pop((new.kind, new.namespace, new.name), None)
        old = old or self._sightings.pop((new.kind, None, new.name), None)
        if not old and len(self._sightings) >= MAX_OBJECTS:
            return False
        self._sightings[new.kind, new.namespace, new.name] = _joined(old, new) if old else new
        return True

    def forget(self, kind: str, name: str) -> None:
        namesakes = [key for key in islice(self._sightings, MAX_MESSAGES) if (key[0], key[2]) == (kind, name)]
        if len(namesakes) == 1:
            del self._sightings[namesakes[0]]

    def complain(self, message: Message, at: datetime | None) -> None:
        subject = message.subject
        key = (subject.kind, subject.namespace, subject.name, message.reason)
        if key in self._complaints or len(self._complaints) < MAX_MESSAGES:
            known = self._complaints.setdefault(key, Complaint(message, at, at))
            known.count += 1
            if at and known.first_at and known.last_at:
                known.first_at, known.last_at = min(at, known.first_at), max(at, known.last_at)
            # The wordier line has the cause, and the other only says that there was one.
            known.message = max(message, known.message, key=lambda one: len(one.text))

    def withdraw(self, node: str | None, *reasons: str) -> None:
        """A later line shows that these complaints about a node are over."""
        for name, reason in product({node, None}, reasons):
            self._complaints.pop(("Node", None, name, reason), None)

    def settle(self) -> None:
        """Names the subjects that a row or a message left out, and adds the objects that they imply."""
        for sighting in list(self._sightings.values()):
            if not sighting.namespace and sighting.kind not in CLUSTER_SCOPED:
                self._join_with_namesake(sighting)
        self._sightings = {key: one for key, one in self._sightings.items() if self._is_news(one)}
        told = {row.reason for row in self.rows if row.type == "Warning"}
        if not self._has_real_objects():
            complaints = list(self._named_complaints())
            for complaint in complaints:
                self._turn_into_a_row(complaint, told)
            standing = [one for one in complaints if one.tells_a_state and not self._is_stale(one)]
            for sighting in list(states_of_nodes(self._sightings, self.rows, standing)):
                self.see(sighting)
        namespaces = defaultdict[tuple[str, str], set[str | None]](set)
        for kind, namespace, name in (*self._sightings, *map(key_of, self.rows)):
            namespaces[kind, name] |= {namespace} - {None}
        for row in self.rows:
            row.subject = self._named(row.subject, namespaces)
        for sighting in list(self._sightings.values()):
            if not sighting.namespace and len(found := namespaces[sighting.kind, sighting.name]) == 1:
                self.see(replace(sighting, namespace=next(iter(found))))
        if not self._has_real_objects():
            add_implied_pods(self._sightings, self.rows, self._oldest_events())
            for row in (row for row in self.rows if row.subject.name == UNNAMED):
                row.subject = self._named(row.subject, namespaces)
        for sighting in list(implied_by_balancers(self._sightings)):
            self.see(sighting)

    def earliest_end(self) -> datetime | None:
        """Its newest time, or a time of creation plus the age that another command gave."""
        ends = [self.last_logged_at] if self._complaints else []
        ages = self._oldest_events()
        for key, sighting in self._sightings.items():
            shown = sighting.shown
            ends += _times_in(shown)
            if born_at := shown.get("created_at") or shown.get("started_at"):
                is_from_birth = shown.get("created_at") or not self._was_refused(key)
                ends += [born_at + (shown.get("age") or ages.get(key, NOW))] if is_from_birth else []
        return max(filter(None, ends), default=None)

    def objects(self, now: datetime) -> Iterator[tuple[Fields, bool]]:
        """Each with whether it is known not to exist."""
        ages = self._oldest_events()
        for key, sighting in self._sightings.items():
            shown = sighting.shown
            born_at = shown.get("created_at") or shown.get("started_at") or min(_times_in(shown), default=None)
            age = max(shown.get("age") or NOW, ages.get(key, NOW), now - born_at if born_at else NOW)
            fields = build(sighting, age, bool(self.shows_events or shown.get("shows_events")))
            yield _dated(fields, now), bool(shown.get("is_missing"))

    def unwell(self) -> list[Reference]:
        return [Reference(*key) for key, one in self._sightings.items() if looks_unwell(one)]

    def _is_news(self, sighting: Sighting) -> bool:
        real = self._real.get(sighting.kind, set())
        return (
            len(real) <= MAX_REAL_BESIDE_PASTED and sighting.name not in real and sighting.shown.get("has_state", True)
        )

    def _join_with_namesake(self, sighting: Sighting) -> None:
        if len(self._sightings) <= MAX_MESSAGES:
            namesakes = [
                key for key in self._sightings if key[1] and (key[0], key[2]) == (sighting.kind, sighting.name)
            ]
            if len(namesakes) == 1:
                self._sightings[namesakes[0]] = _joined(
                    self._sightings[namesakes[0]], self._sightings.pop((sighting.kind, None, sighting.name))
                )

    def _named_complaints(self) -> Iterator[Complaint]:
        """A line that does not name its object repeats one that does, or is of the only object that any names."""
        named = [one.message for one in self._complaints.values() if one.message.subject.namespace]
        reasons, keys = {one.reason for one in named}, {key_of(one.subject) for one in named}
        for complaint in self._complaints.values():
            subject, reason, _ = complaint.message
            if not subject.namespace and subject.kind != "Node" and reason in reasons:
                continue
            if not subject.name and len(keys) == 1 and (only := min(keys))[0] == subject.kind:
                complaint.message = complaint.message._replace(subject=Reference(*only))
            yield complaint

    def _turn_into_a_row(self, complaint: Complaint, told: set[str]) -> None:
        (subject, reason, text), first_at, last_at = complaint.message, complaint.first_at, complaint.last_at
        is_of_balancer = subject.kind in ("Service", "Ingress")
        if (
            complaint.tells_a_state
            or reason in told
            or (is_of_balancer and self.has_known_lb_log)
            or (reason == "PastedError" and (told or len(self._complaints) > 1))
        ):
            return
        first, last = (moment.isoformat() if moment else "0s" for moment in (first_at, last_at))
        self.rows.append(Row(subject, "Warning", reason, text, last, first, complaint.count))

    def _is_stale(self, complaint: Complaint) -> bool:
        """The kubelet repeats a complaint every few seconds while it holds."""
        return bool(complaint.last_at and self.last_logged_at and self.last_logged_at - complaint.last_at > _STALE)

    def _named(self, subject: Reference, namespaces: dict[tuple[str, str], set[str | None]]) -> Reference:
        kind, namespace, name = key_of(subject)
        if name == UNNAMED:
            unwell = [key for key, one in self._sightings.items() if key[0] == kind and looks_unwell(one)][:2]
            return Reference(*unwell[0]) if len(unwell) == 1 else Reference(kind, namespace, name)
        found = namespaces.get((kind, name), set())
        return Reference(kind, namespace or (next(iter(found)) if len(found) == 1 else None), name)

    def _has_real_objects(self) -> bool:
        return bool(self._real.keys() - {"Log"})

    def _oldest_events(self) -> dict[Key, timedelta]:
        ages: dict[Key, timedelta] = {}
        for row in self.rows:
            if ":" not in row.last:
                ages[key_of(row)] = max(ages.get(key_of(row), NOW), age_of(row.first or ""), age_of(row.last))
        return ages

    def _was_refused(self, key: Key) -> bool:
        return len(self._sightings) > MAX_MESSAGES or any(
            row.reason == "FailedScheduling" and key_of(row) == key for row in self.rows[:MAX_MESSAGES]
        )


def _joined(old: Sighting, new: Sighting) -> Sighting:
    """A description shows more than a row, unless a later row shows that it is out of date."""
    if old.is_description and not old.shown.get("has_state", True):
        old = replace(old, is_description=False)
    if not new.shown.get("has_state", True):
        new = replace(new, is_description=old.is_description)
    if old.is_description and not new.is_description and looks_unwell(old) != looks_unwell(new):
        return replace(new, namespace=new.namespace or old.namespace)
    weaker, stronger = (new, old) if old.is_description and not new.is_description else (old, new)
    shown = weaker.shown | {key: value for key, value in stronger.shown.items() if value not in (None, [])}
    shown["has_state"] = old.shown.get("has_state", True) or new.shown.get("has_state", True)
    return replace(stronger, namespace=new.namespace or old.namespace, shown=shown)


def _times_in(shown: Fields) -> list[datetime]:
    states = [one.get(key) or {} for one in shown.get("containers") or () for key in ("State", "Last State")]
    times = [
        one.get(key) for one in shown.get("conditions") or () for key in ("lastHeartbeatTime", "lastTransitionTime")
    ]
    times += [date_of(state.get(key)) for state in states for key in ("Started", "Finished")]
    return [time for time in (*times, shown.get("started_at")) if isinstance(time, datetime)]


def _dated(value: Any, now: datetime) -> Any:
    if isinstance(value, dict):
        return {key: _dated(item, now) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_dated(item, now) for item in value]
    return now - value if isinstance(value, timedelta) else value
