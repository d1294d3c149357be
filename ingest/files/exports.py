"""Unwraps what log stores and their consoles export: Azure Monitor's Events, Loki, Fluent Bit, and CSV columns."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ingest.files.cursor import Fields
from ingest.files.rebuilt_events import rebuild_event
from ingest.records.events import Event
from ingest.records.log_formats import parse_time
from ingest.records.parts import Reference

_TEXT_COLUMNS = {
    "log_s",
    "message",
    "@message",
    "line",
    "log",
    "textpayload",
    "jsonpayload.message",
    "logmessage",
    "logentry",
}
_TIME_COLUMN = re.compile(r"timegenerated.*|@?timestamp|time|tsns|date|lastseen.*")
_LOGCLI_LINE = re.compile(r'(\d{4}-\d\d-\d\dT\S{8,30}) (\{(?:\w{1,100}="[^"]{0,400}",? ?){0,60}\}) +(.*)')


def is_csv_header(names: list[str]) -> bool:
    lowered = [name.lower() for name in names]
    return not _TEXT_COLUMNS.isdisjoint(lowered) and any(map(_TIME_COLUMN.fullmatch, lowered))


def from_csv(row: Fields, delimiter: str) -> Fields:
    """A dot in a column's name stands for nesting. A last column that is not quoted may hold the delimiter."""
    rest, nested = row.pop("rest", []), dict[str, Any]()
    if rest:
        last = list(row)[-1]
        row[last] = delimiter.join([row[last], *rest])
    for column, value in row.items():
        *path, name = (column.lower() if column.isupper() else column).strip().removesuffix(" [UTC]").split(".")
        target = nested
        for part in path:
            target = target.setdefault(part, {}) if isinstance(target.get(part, {}), dict) else {}
        if value:
            target[name] = value
    return nested


def rows_of(value: Fields) -> Iterator[Fields]:
    """Of an answer from Loki's or Azure Monitor's API. Raises as a lookup does if it is malformed."""
    for table in value.get("tables") or ():
        names = [column["name"] for column in table["columns"]]
        yield from (dict(zip(names, row, strict=True)) for row in table["rows"])
    for stream in value.get("streams") or (value.get("data") or {}).get("result") or ():
        for stamp, line, *_ in sorted(stream["values"], key=lambda pair: int(pair[0])):
            yield {"labels": stream["stream"], "timestamp": int(stamp) / 1e9, "line": line}


def has_rows(value: Fields) -> bool:
    data = value.get("data")
    return isinstance(value.get("tables") or value.get("streams"), list) or (
        isinstance(data, dict) and data.get("resultType") == "streams"
    )


def logcli_row(line: str) -> Fields | None:
    if not (match := _LOGCLI_LINE.match(line)):
        return None
    return {"timestamp": match[1], "labels": dict(re.findall(r'(\w+)="([^"]*)"', match[2])), "line": match[3]}


def azure_event(value: Fields) -> Event | None:
    if not {"ObjectKind", "Name", "Reason"} <= value.keys():
        return None
    subject = Reference(str(value["ObjectKind"]), str(value.get("Namespace") or "") or None, str(value["Name"]))
    # By default it collects only warnings.
    words = (
        str(value.get("KubeEventType") or "Warning"),
        str(value["Reason"]),
        str(value.get("SourceComponent") or ""),
    )
    event = rebuild_event(subject, *words, str(value.get("Message") or ""), _count(value.get("Count")))
    event.last_timestamp = time_of(value.get("LastSeen")) or time_of(value.get("TimeGenerated"))
    event.first_timestamp = time_of(value.get("FirstSeen")) or event.last_timestamp
    return event


def loki_event(fields: Fields, labels: Fields, at: Any) -> Event | None:
    """As Grafana Alloy and Agent write one."""
    if not {"kind", "name", "reason", "type"} <= fields.keys() or fields["type"] not in ("Normal", "Warning"):
        return None
    subject = Reference(str(fields["kind"]), str(labels.get("namespace") or "") or None, str(fields["name"]))
    component = str(fields.get("sourcecomponent") or fields.get("reportingcontroller") or "")
    event = rebuild_event(
        subject,
        fields["type"],
        str(fields["reason"]),
        component,
        str(fields.get("msg") or ""),
        _count(fields.get("count")),
    )
    event.first_timestamp = event.last_timestamp = at
    return event


def time_of(value: Any) -> Any:
    """Also nanoseconds, and the Azure portal's `3/10/2026, 10:05:00.000 AM`."""
    if portal := re.fullmatch(r"(\d\d?)/(\d\d?)/(\d{4}),? (\d\d?):(\d\d:\d\d(?:\.\d{1,6})?) ([AP])M", str(value)):
        month, day, year, hour, rest, half = portal.groups()
        return parse_time(f"{year}-{month:0>2}-{day:0>2}T{int(hour) % 12 + 12 * (half == 'P'):02}:{rest}Z")
    return parse_time(int(str(value)) / 1e9 if re.fullmatch(r"\d{19}", str(value)) else value)


def json_in(text: str) -> Fields | None:
    try:
        value = json.loads(text) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _count(value: Any) -> int:
    return int(match[0]) if (match := re.match(r"[1-9]\d{0,8}", str(value))) else 1
