"""Reads `kubectl describe`: finds where each starts and ends, what it is of, and its Events."""

import re
from collections.abc import Callable

from ingest.files.event_rows import AGE, SEEN, Row, RowCollector
from ingest.files.pastes.building import BUILT_KINDS
from ingest.files.pastes.commands import Command
from ingest.files.pastes.description_fields import FIELD, DescriptionFields
from ingest.files.pastes.messages import kind_with_reasons, subject_in
from ingest.files.pastes.object_tables import is_header
from ingest.files.pastes.shapes import UNNAMED, Sighting, value_of
from ingest.records.log_formats import is_klog
from ingest.records.parts import Reference

MAX_EVENTS = 5000

_NAME = re.compile(r"(\s*)Name:\s+(\S+)\s*$")
# Where a part of a description may start.
_PART = re.compile(
    r"(\s{0,40})(?:(?:(?:Init )?Containers:|Conditions:|Events:\s*(?:<none>)?|Status:\s+(?:Pending|Running|Failed))\s*$"
    r"|Type\s+(?:Reason\s+Age|Status\s+LastHeartbeatTime)|FirstSeen\s+LastSeen|Taints:\s|Namespace:\s{2}"
    r"|Ready\s+(?:True|False|Unknown)\s+[A-Z][a-z]{2}, |(?<=\s\s)(?:Environment|Args|Command):\s*$"
    r"|(?P<state>(?:Last )?State:\s+(?:Waiting|Terminated|Running)))"
)
_FROM = r"(?:\{[^}]{1,300}\}|[^\s,]{1,300}(?:, \S{1,253})?)"
_ROW = re.compile(rf"\s*+(?P<type>Normal|Warning)\s++(?P<reason>\S+)\s++{SEEN}(?P<gap>\s++)(?P<rest>.*)")
# Before kubectl 1.8.
_OLD_ROW = re.compile(
    rf"\s*+(?P<first>{AGE})\s++(?P<last>{AGE})\s++(?P<count>\d{{1,9}})\s++(?P<component>{_FROM})\s++"
    r"(?:spec\.\S+\s++)?(?P<type>Normal|Warning)\s++(?P<reason>\S+)\s++(?P<rest>.*)"
)
_COMPONENT = re.compile(rf"({_FROM})\s+")
# `describe` does not print the kind. The first of these fields that it has tells it.
_TELLTALES = {
    "Roles": "Node",
    "Taints": "Node",
    "Session Affinity": "Service",
    "LoadBalancer Ingress": "Service",
    "Default backend": "Ingress",
    "Ingress Class": "Ingress",
    "Rules": "Ingress",
    "StrategyType": "Deployment",
    "Desired Number of Nodes Scheduled": "DaemonSet",
    "Update Strategy": "StatefulSet",
    "Schedule": "CronJob",
    "Parallelism": "Job",
    "Pods Status": "ReplicaSet",
    "Reclaim Policy": "PersistentVolume",
    "Used By": "PersistentVolumeClaim",
    "Access Modes": "PersistentVolumeClaim",
    "Min replicas": "HorizontalPodAutoscaler",
    "Node": "Pod",
    "QoS Class": "Pod",
    "IP Family Policy": "Service",
    "Selector": "Service",
    "Containers": "Pod",
    "Init Containers": "Pod",
    "Allocatable": "Node",
    "StorageClass": "PersistentVolumeClaim",
}
_KINDS_BY_WRITER = {f"{kind.lower()}-controller": kind for kind in ("StatefulSet", "DaemonSet", "Job", "CronJob")}


class DescriptionReader:
    def __init__(self, rows: RowCollector, see: Callable[[Sighting], None], skip: Callable[[str], None]) -> None:
        self._rows, self._see, self._skip = rows, see, skip
        self.command = Command()
        self.reads_parts = False
        """Whether one may begin without its name, as in a paste."""
        self._fields: DescriptionFields | None = None
        self._name: str | None = None
        self._indent = self._message_column = 0
        self._events: list[Row] | None = None
        self._is_row_open = False

    @property
    def is_open(self) -> bool:
        return self._fields is not None

    def try_line(self, line: str) -> bool:
        name = _NAME.match(line[:400])
        # Without its indentation, a volume's name looks like that of the next object.
        is_inner = self._fields and self._events is None and self._fields.is_in_a_volume
        if name and (not self.is_open or (len(name[1]) <= self._indent and not is_inner)):
            self._open(len(name[1]), name[2])
            return True
        if not self._fields:
            part = _PART.match(line[:400]) if self.reads_parts else None
            if not (part or _ROW.match(line) or _OLD_ROW.match(line)):
                return False
            fields = self._open(len(part[1]) if part and not part["state"] else 0, None)
            if part and part["state"]:
                fields.begin_with_a_container()
        if (
            self._events is not None
            or _ROW.match(line)
            or _OLD_ROW.match(line)
            or re.match(r"\s*(Events:|Type\s+Reason\s+Age|FirstSeen)", line)
        ):
            return self._try_event_line(line)
        if self._fields and (is_header(line) if self._fields.is_in_private_text else _is_other_output(line)):
            self.finish()
            return False
        if self._fields:
            self._fields.read(line)
        return True

    def finish(self) -> None:
        if not self._fields:
            return
        first, events = self._fields.first, self._events or []
        kind = self._kind(self._fields, events)
        told = (
            next((one for row in events if (one := subject_in(kind, row.message)).name), Reference())
            if kind and not self._name
            else Reference()
        )
        is_commanded = self.command.kind == kind or (self.command.verb == "describe" and not self.command.kind)
        name = self._name or told.name or (self.command.name if is_commanded else None) or UNNAMED
        namespace = value_of(first.get("Namespace")) or told.namespace or self.command.namespace
        self._rows.start_table()
        for row in events:
            row.subject = Reference(kind, namespace, name)
            self._rows.add(row)
        if kind in BUILT_KINDS:
            shown = self._fields.shown(kind) | {"shows_events": self._events is not None}
            self._see(Sighting(kind, namespace, name, shown, True))
        if not (events or (kind in BUILT_KINDS and self._fields.shows_state(kind))):
            self._skip("`kubectl describe` with neither Events nor a state that kubelag uses")
        self._fields = self._events = None

    def _open(self, indent: int, name: str | None) -> DescriptionFields:
        self.finish()
        self._fields, self._indent, self._name = DescriptionFields(indent), indent, name
        return self._fields

    def _kind(self, fields: DescriptionFields, events: list[Row]) -> str:
        first = fields.first
        if "API Version" in first and first.get("Kind"):
            return first["Kind"]
        if self.command.verb == "describe" and self.command.kind:
            return self.command.kind
        if first.get("Type") in ("LoadBalancer", "ClusterIP", "NodePort"):
            return "Service"
        if fields.has_condition("Launched") or fields.has_condition("Registered"):
            return "NodeClaim"
        by_field = next((kind for key, kind in _TELLTALES.items() if key in first), None)
        by_state = "Node" if fields.has_heartbeats else "Pod" if fields.has_containers else None
        by_writer = next(filter(None, (_KINDS_BY_WRITER.get(row.component or "") for row in events)), None)
        return (
            by_field or by_state or by_writer or (kind_with_reasons([row.reason for row in events]) if events else "")
        )

    def _try_event_line(self, line: str) -> bool:
        self._events = events = self._events if self._events is not None else []
        was_row_open, self._is_row_open = self._is_row_open and bool(events), False
        if match := _ROW.match(line) or _OLD_ROW.match(line):
            if len(events) < MAX_EVENTS:
                events.append(self._row_of(match))
                self._is_row_open = True
        elif line.split()[:2] in (["Type", "Reason"], ["FirstSeen", "LastSeen"]):
            self._message_column = line.find("Message")
        elif (
            was_row_open
            and line.strip()
            and not _PART.match(line[:400])
            and (
                line[self._indent :][:1].isspace()
                or _is_error_text(line)
                or (self.reads_parts and not _is_other_output(line) and not FIELD.fullmatch(line[:60]))
            )
        ):
            events[-1].message += f"\n{line.strip()}"[: max(0, 65_536 - len(events[-1].message))]
            self._is_row_open = True
        elif not (line.lstrip().startswith(("----", "Events:")) or (not line.strip() and not events)):
            self.finish()
            return False
        return True

    def _row_of(self, match: re.Match[str]) -> Row:
        cells, message = match.groupdict(), match["rest"]
        component = cells.get("component")
        # From may be empty, and then the message starts under its heading.
        has_from = not component and (match.start("rest") != self._message_column or len(match["gap"]) <= 2)
        if has_from and (origin := _COMPONENT.match(message)):
            component, message = origin[1], message[origin.end() :]
        return Row(
            Reference(),
            cells["type"],
            cells["reason"],
            message,
            cells["last"],
            cells["first"],
            int(cells["count"] or 1),
            component,
        )


def _is_other_output(line: str) -> bool:
    return (
        is_header(line)
        or is_klog(line)
        or bool(
            re.match(r'(NAMESPACE\s+)?LAST\s?SEEN\s|\{"|apiVersion: |[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d ', line[:400])
        )
    )


def _is_error_text(line: str) -> bool:
    """Azure's errors, and those of old schedulers, run over several lines that start in the first column."""
    return line.startswith(("-----", "RESPONSE ", "ERROR CODE", "}", "fit failure ")) or line.strip() == "{"
