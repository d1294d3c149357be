"""Picks the fields that kubelag keeps from the lines of one `kubectl describe`.

It goes by the keys, and not by their indentation, which pasting often loses.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from ingest.files.pastes.shapes import UNNAMED, Fields, number_of, value_of
from ingest.records.log_formats import parse_time

MAX_ENTRIES = 500

FIELD = re.compile(r"(\s{0,80})([A-Za-z][\w ./()-]{0,120}?):(?:\s+(.*))?$")
_DATE = r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d [+-]\d{4}"
_CONDITION = re.compile(
    r"\s*(?P<type>[A-Za-z][\w./-]{0,300})\s+(?P<status>True|False|Unknown)"
    rf"(?:\s+(?P<heartbeat>{_DATE})\s+(?P<since>{_DATE}))?"
    r"(?:\s+(?P<reason>[A-Z]\w*))?(?:\s+(?P<message>\S.*))?\s*$"
)
# A port named `use-annotation` is an action of the AWS controller, and no Service.
_BACKEND = re.compile(r"\s(?!default-http-backend)([a-z][a-z0-9-]{0,62}):(?!use-annotation)[\w-]{1,63} +\((.*)")
_GATE = re.compile(r"\s*([\w./-]{1,300})\s+(?:True|False|Unknown|<none>)\s*")
_SECTIONS = {
    *("Labels", "Annotations", "Init Containers", "Containers", "Ephemeral Containers", "Conditions", "Volumes"),
    *("Node-Selectors", "Tolerations", "Addresses", "Capacity", "Allocatable", "System Info", "Pod Template", "Rules"),
    *("Readiness Gates", "Finalizers", "Lease", "Used By", "Mounted By", "Spec", "Metadata", "Taints"),
}
# Their values are the application's own, and may be secrets.
_PRIVATE = {"Environment", "Environment Variables", "Environment Variables from", "Args", "Command"}
# A value may have lines of any indentation, so only a key that kubectl prints next ends it.
_AFTER_PRIVATE = {"State", "Limits", "Requests", "Mounts", "Conditions", "Volumes", "Containers", *_PRIVATE}
_WHOLE_LINES = ("Labels", "Annotations", "Taints", "Node-Selectors", "Tolerations", "Used By", "Mounted By")
_GENERIC_CONDITION_KEYS = {"Last Transition Time", "Message", "Reason", "Status", "Type", "Observed Generation"}


class DescriptionFields:
    def __init__(self, indent: int) -> None:
        self.first: dict[str, str] = {}
        """The first value of each key that is not in a section."""
        self._indent, self._section = indent, ""
        self._entries: dict[str, list[str]] = {}
        self._conditions: list[Fields] = []
        self._containers: list[Fields] = []
        self._state = ""
        self._private_indent: int | None = None
        self._last_key = ""

    @property
    def is_in_private_text(self) -> bool:
        return self._private_indent is not None or self._section == "Annotations"

    @property
    def is_in_a_volume(self) -> bool:
        return self._section == "Volumes" and self._last_key == "Type"

    @property
    def has_containers(self) -> bool:
        return bool(self._containers)

    @property
    def has_heartbeats(self) -> bool:
        return any(one.get("lastHeartbeatTime") for one in self._conditions)

    def has_condition(self, type_: str) -> bool:
        return any(one.get("type") == type_ for one in self._conditions)

    def read(self, line: str) -> None:
        field = FIELD.match(line[:8000].rstrip())
        key, value = (field[2], (field[3] or "").strip()) if field else ("", line.strip()[:2000])
        indent = len(line) - len(line.lstrip())
        if self._section == "Rules" and (backend := _BACKEND.search(line[:2000])):
            self._add("Missing Backends" if "not found" in backend[2] else "Backends", backend[1])
        if self._private_indent is not None:
            if key not in _AFTER_PRIVATE or indent > self._private_indent:
                return
            self._private_indent = None
        if key in _PRIVATE:
            self._private_indent = indent
        elif self._section in _WHOLE_LINES and (indent > self._indent + 4 or not key[:1].isupper()):
            self._add(self._section, line.strip()[:2000])
        elif key in _SECTIONS:
            self._section = key
            self.first.setdefault(key, value)
            self._add(key, value)
        else:
            self._read_in_section(key, value, line, indent)
        self._last_key = key or self._last_key

    def _read_in_section(self, key: str, value: str, line: str, indent: int) -> None:
        if self._section == "Readiness Gates" and (gate := _GATE.fullmatch(line)):
            self._add(self._section, gate[1])
        elif (row := _CONDITION.match(line[:4000])) and (self._section == "Conditions" or row["heartbeat"]):
            self._conditions.append(_condition_of(row))
        elif self._section == "Conditions" and key in _GENERIC_CONDITION_KEYS:
            if not self._conditions or "type" in self._conditions[-1]:
                self._conditions.append({})
            name = "lastTransitionTime" if key == "Last Transition Time" else key.lower()
            self._conditions[-1][name] = parse_time(value) if key == "Last Transition Time" else value
        elif self._section.endswith("Containers") and key and key not in ("QoS Class", "Events"):
            self._read_container(key, value)
        elif key:
            if self._section in ("Volumes", "Addresses", "Allocatable"):
                self._add(self._section, f"{key}={value}")
            if indent <= self._indent and self._section in _WHOLE_LINES:
                self._section = ""
            if len(self.first) < MAX_ENTRIES:
                self.first.setdefault(key, value)

    def _read_container(self, key: str, value: str) -> None:
        if (
            key in ("Container ID", "Image")
            and self._last_key != "Container ID"
            and len(self._containers) < MAX_ENTRIES
        ):
            self._containers.append({"name": self._last_key, "section": self._section})
        if key in ("State", "Last State") and not self._containers:
            self._containers.append({"name": UNNAMED, "section": self._section})
        if not self._containers:
            return
        container = self._containers[-1]
        if key in ("State", "Last State", "Requests", "Limits", "Mounts"):
            self._state, container[key] = key, {"is": value}
        elif (
            key in ("Reason", "Message", "Exit Code", "Started", "Finished", "cpu", "memory")
            and self._state in container
        ):
            container[self._state].setdefault(key, value)
        elif key in ("Image", "Ready", "Restart Count", "Startup"):
            container.setdefault(key, value)

    def begin_with_a_container(self) -> None:
        self._section = "Containers"

    def _add(self, section: str, text: str) -> None:
        entries = self._entries.setdefault(section, [])
        if value_of(text) and len(entries) < MAX_ENTRIES:
            entries.append(text)

    def shows_state(self, kind: str) -> bool:
        """Not if it was cut off before the fields whose absence would look like a fault."""
        keys = self.first.keys()
        if kind == "Pod":
            has_states = any("State" in one for one in self._containers)
            return bool(has_states or self._conditions) or self.first.get("Status", "Running") != "Running"
        if kind == "Service":
            return "Type" in keys and not keys.isdisjoint(("LoadBalancer Ingress", "Port", "Session Affinity"))
        if kind == "Node":
            return bool(self._conditions or self._entries.get("Taints")) or self.first.get("Unschedulable") == "true"
        return "Address" in keys if kind == "Ingress" else bool(self._conditions or keys - {"Namespace"})

    def shown(self, kind: str) -> Fields:
        def first(*keys: str) -> str | None:
            return next(filter(None, (value_of(self.first.get(key)) for key in keys)), None)

        def count(word: str) -> int | None:
            return number_of(next(iter(re.findall(rf"\d+ (?:{word})", first("Replicas") or "")), None))

        selector = first("Selector")
        if not self.shows_state(kind):
            return {"has_state": False, "owner": first("Controlled By"), "labels": self._pairs("Labels") or None}
        return {
            "created_at": date_of(first("CreationTimestamp", "Creation Timestamp")),
            "started_at": date_of(first("Start Time")),
            "status": (first("Status") or "").partition(" ")[0] or None,
            "reason": first("Reason") if kind == "Pod" else None,
            "message": first("Message") if kind == "Pod" else None,
            "node": value_of((first("Node", "Node Name") or "").partition("/")[0]),
            "owner": first("Controlled By", "Controllers", "Created By"),
            "labels": self._pairs("Labels") or None,
            "annotations": self._pairs("Annotations") or None,
            "conditions": [one for one in self._conditions[:MAX_ENTRIES] if "type" in one],
            "containers": self._containers,
            "priority": int(text) if re.fullmatch(r"-?\d{1,10}", text := first("Priority") or "") else None,
            "priority_class": first("Priority Class Name", "PriorityClassName"),
            "node_selector": self._pairs("Node-Selectors") or None,
            "claims": [entry[10:] for entry in self._entries.get("Volumes", ()) if entry.startswith("ClaimName=")],
            "tolerations": self._entries.get("Tolerations"),
            "gates": first("SchedulingGates"),
            "readiness_gates": self._entries.get("Readiness Gates"),
            "taints": self._entries.get("Taints"),
            "is_cordoned": first("Unschedulable") == "true" or None,
            "addresses": list(self._pairs("Addresses")) if "Addresses" in self.first else None,
            "allocatable": {
                key: one for key, one in self._pairs("Allocatable").items() if key in ("cpu", "memory", "pods")
            },
            "provider_id": first("ProviderID", "Provider ID"),
            "type": first("Type") if kind == "Service" else None,
            "address": first("LoadBalancer Ingress", "Address", "External IPs") if kind != "Node" else None,
            "selector": dict(_split(pair) for pair in selector.split(",")) if selector and kind == "Service" else None,
            "has_endpoints": bool(first("Endpoints")) if kind == "Service" and "Endpoints" in self.first else None,
            "backends": [*self._entries.get("Backends", ()), *self._entries.get("Missing Backends", ())],
            "missing_backends": self._entries.get("Missing Backends"),
            "traffic_policy": first("External Traffic Policy"),
            "class": first("Ingress Class", "StorageClass"),
            "volume": first("Volume"),
            "users": [*self._entries.get("Used By", ()), *self._entries.get("Mounted By", ())],
            "wanted": count("desired")
            if kind != "DaemonSet"
            else number_of(first("Desired Number of Nodes Scheduled")),
            "present": count("total|current")
            if kind != "DaemonSet"
            else number_of(first("Current Number of Nodes Scheduled")),
            "ready": count("available"),
        }

    def _pairs(self, section: str) -> dict[str, str]:
        return dict(map(_split, self._entries.get(section, ())))


def date_of(text: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        # Go's zero time is in the year 1, which this format's parser would make 2001.
        if text and re.fullmatch(_DATE, text):
            return None if " 0001 " in text else parse_time(parsedate_to_datetime(text).astimezone(UTC).isoformat())
    return parse_time(text)


def _split(entry: str) -> tuple[str, str]:
    key, value, *_ = [*re.split(r"=|:\s+|:$", entry, maxsplit=1), ""]
    return key, value


def _condition_of(row: re.Match[str]) -> dict[str, Any]:
    times = {"lastHeartbeatTime": date_of(row["heartbeat"]), "lastTransitionTime": date_of(row["since"])}
    return {key: row[key] for key in ("type", "status", "reason", "message")} | times
