"""Decides what a parsed JSON or YAML value is, and hands it on."""

import base64
import json
import zlib
from collections.abc import Callable
from typing import Any

from ingest.files import exports, otel
from ingest.files.cloud_logs import try_exported_log, unwrap_line
from ingest.files.cursor import LIST_KEYS, MAX_VALUE_CHARACTERS, Fields
from ingest.files.log_sources import LogSource
from ingest.files.logs import LogReader
from ingest.files.objects import NotKept, Unusable, is_object, read_object
from ingest.files.pastes.commands import Command
from ingest.files.pastes.loose_lines import LooseLineReader
from ingest.files.record_builder import Collector
from ingest.files.recordings import Recording
from ingest.records.balancers import Service
from ingest.records.events import EVENT_EXPORTER, Event
from ingest.records.log_formats import entry_from_fields, parse_entry, parse_time
from ingest.records.nodes import Node
from ingest.records.pods import Pod

UNRECOGNIZED = "JSON or YAML that is neither a Kubernetes object nor a log entry with a time"

# Where other tools put the object: eventrouter, GKE's event export, Elasticsearch.
_WRAPPERS = ("event", "jsonPayload", "_source")


class ValueReader:
    def __init__(
        self,
        collector: Collector,
        logs: LogReader,
        recording: Recording,
        loose: LooseLineReader,
        skip: Callable[[Unusable], None],
    ) -> None:
        self._collector, self._logs, self._recording, self._skip = collector, logs, recording, skip
        self._loose = loose
        self.is_paste = self.may_be_cut = False

    def read(self, value: Any, list_fields: Fields | None = None) -> None:
        try:
            if isinstance(value, list):
                self._read_list(value, list_fields or {})
            elif isinstance(value, dict):
                self._read_fields(value, list_fields or {})
            elif value is not None:
                raise Unusable(UNRECOGNIZED)
        except Unusable as error:
            self._skip(error)
        except RecursionError:
            self._skip(Unusable("value that nests too deeply"))
        except UnicodeError:
            self._skip(Unusable("value whose text is not valid Unicode"))

    def _read_list(self, items: list[Any], list_fields: Fields) -> None:
        if not items:
            raise NotKept("empty list")
        if all(isinstance(item, dict) and item.keys() == {"field", "value"} for item in items):
            # A row of a CloudWatch Logs Insights result.
            return self.read({str(item["field"]): item["value"] for item in items})
        for item in items:
            self.read(item, list_fields)
        return None

    def _read_fields(self, value: Fields, list_fields: Fields) -> None:
        list_key = next((key for key in (*LIST_KEYS, "results") if isinstance(value.get(key), list)), None)
        wrapped = next(
            (value[key] for key in _WRAPPERS if isinstance(value.get(key), dict) and is_object(value[key])), None
        )
        if list_key and not any(key in value for key in ("msg", "message", "spec")):
            self._read_list(value[list_key], value)
        elif "items" in value and value["items"] is None:
            raise NotKept("empty list")
        elif isinstance(value.get("object"), dict) and value.get("type") in (
            "ADDED",
            "MODIFIED",
            "DELETED",
            "BOOKMARK",
            "ERROR",
        ):
            self._read_notification(value)
        elif is_object(value) or wrapped:
            self._read_object(wrapped or value, list_fields)
        elif exports.has_rows(value):
            self._read_rows(value)
        elif event := exports.azure_event(value):
            self._collector.add_undated(event, "inferred")
        elif "scopeLogs" in value:
            self._read_otel(value)
        elif "awslogs" in value:
            self.read(_unpack_subscription(value))
        elif not (self._try_wrapped_line(value) or try_exported_log(value, list_fields, self._logs)):
            self._read_entry(value)

    def _read_object(self, value: Fields, list_fields: Fields) -> None:
        subject = read_object(value, list_fields)
        if self.may_be_cut and isinstance(subject, Pod | Node | Service) and not value.get("status"):
            raise Unusable("object that is cut off before its status")
        if isinstance(subject, Event) and _is_from_event_exporter(value):
            subject.api_version = EVENT_EXPORTER
        self._collector.add_undated(subject)

    def _read_rows(self, value: Fields) -> None:
        try:
            rows = list(exports.rows_of(value))
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
            raise Unusable("malformed answer of Loki or Azure Monitor") from error
        self._read_list(rows, {})

    def _try_wrapped_line(self, value: Fields) -> bool:
        """A stored line may itself be an envelope, or an Event."""
        if not (line := unwrap_line(value)):
            return False
        inner = exports.json_in(line.text) or {}
        entry = None if inner else parse_entry(line.text[:65_536])
        pairs = inner or (entry.fields | {"msg": entry.message} if entry else {})
        if event := exports.loki_event(pairs, line.labels, line.at):
            self._collector.add_undated(event, "inferred")
        elif is_object(inner) or "kubernetes" in inner or isinstance(inner.get("object") or inner.get("event"), dict):
            self.read({"timestamp": value.get("timestamp")} | inner)
        elif not self._loose.try_journal(line.text):
            if self.is_paste:
                self._loose.read_logged(line.text, Command(), line.at)
            source, texts = line.source or self._logs.source, line.text.rstrip().split("\n")
            return line.is_own and sum(self._logs.feed_uploaded(source, line.at, one) for one in texts) == len(texts)
        return True

    def _read_entry(self, value: Fields) -> None:
        if {"reason", "message", "lastTimestamp"} <= value.keys():
            raise Unusable("event that does not name its object")
        entry = entry_from_fields({str(key): item for key, item in value.items()})
        if entry and self.is_paste:
            self._loose.read_logged(json.dumps(value, default=str, separators=(",", ":")), Command())
        if entry and self._logs.add_entry(self._logs.source, entry):
            return
        if entry and entry.level and self.is_paste:
            self._logs.add_timeless(entry)
        elif not (self.is_paste and self._loose.try_part(value)):
            raise Unusable(UNRECOGNIZED)

    def _read_notification(self, value: Fields) -> None:
        if value["type"] in ("BOOKMARK", "ERROR"):
            raise NotKept("watch bookmark or error")
        subject, is_deleted = read_object(value["object"], {}), value["type"] == "DELETED"
        if value.get("observed_at") is None:
            self._collector.add_undated(subject, is_deleted=is_deleted)
        elif observed_at := parse_time(str(value["observed_at"])):
            self._recording.add(subject, observed_at, value["type"])
        else:
            raise Unusable("notification whose observed_at is not an ISO 8601 time")

    def _read_otel(self, value: Fields) -> None:
        try:
            records = [(record, otel.as_event(record)) for record in otel.read_records(value)]
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError, OSError) as error:
            raise Unusable("malformed OpenTelemetry record") from error
        for record, event in records:
            if event:
                self._collector.add_undated(event, "inferred")
            elif isinstance(record.body, dict):
                # A notification is timed by its record, as a recording's is.
                self.read(
                    record.body
                    | ({"observed_at": record.time.isoformat()} if record.time and "object" in record.body else {})
                )
            else:
                pod, namespace, container = (
                    record.attributes.get(f"k8s.{part}.name") for part in ("pod", "namespace", "container")
                )
                source = (
                    LogSource(str(pod), namespace and str(namespace), container and str(container))
                    if pod
                    else self._logs.source
                )
                if not self._logs.feed(source, record.time, str(record.body or "")):
                    self._skip(Unusable("log line without a time"))


def _is_from_event_exporter(value: Fields) -> bool:
    """It adds the labels and the like of the object, and has no `kind` of its own."""
    subject = value.get("involvedObject")
    return "clusterName" in value or (
        isinstance(subject, dict) and not subject.keys().isdisjoint(("labels", "deleted"))
    )


def _unpack_subscription(value: Fields) -> Any:
    try:
        packed = base64.b64decode(value["awslogs"]["data"])
        return json.loads(zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(packed, MAX_VALUE_CHARACTERS))
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise Unusable("malformed CloudWatch subscription record") from error
