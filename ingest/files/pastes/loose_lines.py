"""Reads the errors in a node's journal, in log lines that no model knows, and in lines that stand alone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from ingest.files.pastes.commands import Command, kind_named
from ingest.files.pastes.joining import Paste
from ingest.files.pastes.messages import recognize
from ingest.files.pastes.shapes import UNNAMED, Fields, Sighting
from ingest.files.record_builder import with_year
from ingest.records.log_formats import TIME_PATTERN, UNKNOWN_YEAR, parse_entry, parse_time, split_stamp
from ingest.records.parts import Reference

# The month is in the machine's language.
_JOURNAL = re.compile(
    rf"(?:(?P<day>\S{{2,12}} [ \d]?\d \d\d:\d\d:\d\d)(?:\.\d{{1,9}})?|(?P<iso>{TIME_PATTERN})) "
    r"(?P<host>[\w.-]{1,253}) (?:kubelet|containerd|crio|docker|k3s|rke2|hyperkube|kubenswrapper|microk8s|origin-node)"
    r"[\w.-]{0,40}(?:\[\d{1,10}\])?: "
)
_DELETED = re.compile(r'(?P<kind>[\w.]{1,80}) "(?P<name>[\w.-]{1,253})" (?:force )?deleted')
_DRAINED = re.compile(r'node[/ ]"?([\w.-]{1,253})"? drained')
_BECAME_READY = re.compile(r'it just became ready|Recording NodeReady event|event="NodeReady"')
# An environment variable or an argument, cut from its container. It may hold a secret.
_SETTING = re.compile(
    r"""[\s"'-]{0,80}(?:(?<=-)[a-z][\w.-]{0,100}=|[A-Z]\w{0,100}=|[A-Z0-9]{1,60}_\w{1,100}:|value"?:)"""
)
# Prose that names an error to say that it is not the trouble.
_RULED_OUT = re.compile(r"\b(?:is not the|isn't|used to|no longer|(?:is|was|been) (?:fixed|solved|resolved))\b", re.I)
# The models read these from the log itself. They leave out an IngressGroup, which has no namespace.
_KNOWN_LB_LINE = re.compile(
    r'error processing service \S+/\S+ \(|Reconciler error(?!.*"namespace":"")|Event occurred|Event\(v1\.'
)
_ERROR_LEVEL = re.compile(r'^E\d{4} |^ERROR\s|"level":"error"|level=error|^\S+\s+ERROR\s', re.I)
# Every known message has one of these words. It spares most lines the search for them.
_ERROR = re.compile(
    r"fail|err|unable|not (?:ready|healthy|init|found)|back-off|available|forbidden|denied|exceed|unbound|waiting for"
    r"|uninit|has conditions|had condition|timed out|evict|reclaim|pressure|low on|post(?:ing|ed)|is down|schedul"
    r"|scale-up|OOMKilled|toomany|could not",
    re.I,
)


class LooseLineReader:
    def __init__(self, paste: Paste, saved_at: datetime) -> None:
        self._paste, self._saved_at = paste, saved_at

    def try_journal(self, line: str) -> bool:
        if not (prefix := _JOURNAL.match(line)):
            return False
        at = parse_time(prefix["iso"])
        with suppress(ValueError):
            at = at or datetime.strptime(f"{UNKNOWN_YEAR} {prefix['day']}", "%Y %b %d %H:%M:%S").replace(tzinfo=UTC)
        text = line[prefix.end() :]
        if not at and (entry := parse_entry(text)):
            at = entry.time
        self._read(text, at, Command(name=prefix["host"].lower(), kind="Node"))
        return True

    def read_logged(self, line: str, command: Command, stored_at: datetime | None = None) -> None:
        stamp, text = split_stamp(line)
        entry = parse_entry(text)
        self._paste.has_known_lb_log |= bool(_KNOWN_LB_LINE.search(text[:1000]))
        # What a pod logs is about other objects.
        self._read(
            text,
            stored_at or stamp or (entry.time if entry else None),
            Command() if command.verb == "logs" else command,
        )

    def try_bare(self, line: str, command: Command) -> bool:
        if (deleted := _DELETED.match(line)) and (kind := kind_named(deleted["kind"])):
            self._paste.forget(kind, deleted["name"])
            return True
        if drained := _DRAINED.match(line):
            self._paste.withdraw(drained[1], "FailedDraining")
            return True
        if _SETTING.match(line):
            return False
        return not _RULED_OUT.search(line[:200].partition(": ")[0]) and self._read(line, None, command)

    def try_part(self, value: Fields) -> bool:
        """Reads a part of an object, such as `jq .status` prints."""
        parts = list(_parts_of(value))
        lists = [part["taints"] for part in parts if isinstance(part.get("taints"), list)]
        taints = [f"{one.get('key')}:{one.get('effect')}" for some in lists for one in some if isinstance(one, dict)]
        if taints:
            self._paste.see(Sighting("Node", None, UNNAMED, {"taints": sorted(set(taints))}, True))
        texts = [f"reason: {part.get('reason')} {part.get('message') or ''}" for part in parts if "reason" in part]
        return any([*(self._read(text, None, Command()) for text in texts), taints])

    def _read(self, text: str, at: datetime | None, command: Command) -> bool:
        if at and at.year == UNKNOWN_YEAR:
            at = with_year(at, self._saved_at)
        if at:
            self._paste.last_logged_at = max(at, self._paste.last_logged_at or at)
        if _BECAME_READY.search(text[:400]):
            self._paste.withdraw(command.name, "KubeletNotReady", "NetworkNotReady")
        message = recognize(text) if _ERROR.search(text[:4000]) else None
        if not message or (at and message.reason == "PastedError" and not _ERROR_LEVEL.search(text[:200])):
            return False
        subject = message.subject
        if not subject.name and command.kind == subject.kind:
            subject = Reference(subject.kind, command.namespace, command.name)
        self._paste.complain(message._replace(subject=subject), at)
        return True


def _parts_of(value: object) -> Iterator[Fields]:
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _parts_of(child)
