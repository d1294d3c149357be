"""Reads the tables of `kubectl get` and k9s, with or without their header."""

import re
from collections.abc import Callable
from itertools import pairwise

from ingest.files.event_rows import age_of
from ingest.files.pastes.commands import Command, kind_named
from ingest.files.pastes.shapes import UNNAMED, Fields, Sighting, number_of, value_of

MAX_ROW = 4000

_AGE = r"(?:(?:\d{1,4}[ydhms]){1,3}|<unknown>|<invalid>)"
_NAME = re.compile(r"(?:[a-z0-9.]{1,80}/)?[a-z0-9][a-z0-9.-]{0,252}")
_HEADER = re.compile(r"\s*(?:NAMESPACE\W{1,300})?NAME\W{1,300}[A-Z]{2}[^a-z]*$")
_HEADING = re.compile(r"NOMINATED NODE|READINESS GATES|ACCESS MODES|NODE SELECTOR|LAST RESTART|[A-Z%][A-Z%/()-]*")
_CELL = re.compile(r"\d+ \(\S+ ago\)|\S+")
# The first kind all of whose columns a header has.
_COLUMNS = [
    ("Pod", "READY STATUS RESTARTS"),
    ("Service", "CLUSTER-IP EXTERNAL-IP"),
    ("Node", "STATUS VERSION"),
    ("DaemonSet", "DESIRED CURRENT READY UP-TO-DATE AVAILABLE"),
    ("Deployment", "UP-TO-DATE AVAILABLE"),
    ("ReplicaSet", "DESIRED CURRENT READY"),
    ("PersistentVolumeClaim", "STATUS VOLUME CAPACITY"),
    ("Ingress", "HOSTS ADDRESS"),
    ("NodeClaim", "TYPE ZONE NODE READY"),
    ("Endpoints", "ENDPOINTS AGE"),
]
_IP = r"(?:[\d.]{7,15}|[0-9a-f:]{3,45}|<none>|None)"
# After the name, for rows without a header, and for those with empty cells whose spaces were collapsed.
_ROWS = {
    kind: re.compile(pattern.replace(" ", r"\s+").replace("~", " "))
    for kind, pattern in {
        "Pod": r"(?P<READY>\d+/\d+) (?P<STATUS>[A-Z][\w:/]+) (?P<RESTARTS>\d+(?:~\(\S+~ago\))?) "
        rf"(?P<AGE>{_AGE})(?: {_IP} (?P<NODE>\S+))?",
        "Node": r"(?P<STATUS>(?:Ready|NotReady|Unknown)(?:,SchedulingDisabled)?) "
        rf"(?:(?P<ROLES>\S+) )?(?P<AGE>{_AGE})(?: v\d\S+|(?(ROLES)\s*$|(?!)))",
        "Service": r"(?P<TYPE>LoadBalancer|ClusterIP|NodePort) \S+ (?P<EXTERNAL_IP>\S+) \S+ "
        rf"(?P<AGE>{_AGE})(?: (?P<SELECTOR>\S+))?",
        "Deployment": rf"(?P<READY>\d+/\d+) (?P<UP_TO_DATE>\d+) (?P<AVAILABLE>\d+) (?P<AGE>{_AGE})",
        "ReplicaSet": rf"(?P<DESIRED>\d+) (?P<CURRENT>\d+) (?P<READY>\d+) (?P<AGE>{_AGE})",
        "PersistentVolumeClaim": r"(?P<STATUS>Pending|Bound|Lost|Terminating) (?:(?P<VOLUME>\S+) \d\S* R\S+ )?"
        rf"(?:(?P<STORAGECLASS>[a-z]\S*) )?(?:<unset> )?(?P<AGE>{_AGE})",
        "Ingress": r"(?:(?P<CLASS>[a-z0-9-]+|<none>) )?(?P<HOSTS>\*|\S+\.\S+(?:~\+~\d+~more\.\.\.)?) "
        rf"(?:(?P<ADDRESS>\S+[.:]\S+|localhost) )?80(?:,~443)? (?P<AGE>{_AGE})",
        "NodeClaim": r"(?:(?P<TYPE>\S+) (?:(?:spot|on-demand|reserved) )?\S+ (?:(?P<NODE>[a-z]\S+) )?)?"
        rf"(?P<READY>True|False|Unknown) (?P<AGE>{_AGE})",
    }.items()
}
# Other kinds have rows like these.
_NEEDS_A_HINT = ("ReplicaSet", "NodeClaim")


class ObjectTableReader:
    def __init__(self, see: Callable[[Sighting], None]) -> None:
        self._see = see
        self.start(Command())

    def start(self, command: Command) -> None:
        self._command = command
        self._kind: str | None = None
        self._headings: list[re.Match[str]] = []

    def try_line(self, line: str) -> bool:
        if len(line) > MAX_ROW or not line.strip():
            return False
        if is_header(line):
            self._headings = list(_HEADING.finditer(line))
            names = {heading[0] for heading in self._headings}
            self._kind = next((kind for kind, columns in _COLUMNS if names >= set(columns.split())), None)
            if self._command.kind and self._command.kind != self._kind:
                self._kind = "StatefulSet" if self._command.kind == "StatefulSet" else None
            return bool(self._kind)
        if not (found := self._by_header(line) or self._by_shape(line)):
            return False
        kind, cells = found
        prefix, _, name = cells["NAME"].rpartition("/")
        if prefix and kind_named(prefix) != kind:
            return False
        self._see(Sighting(kind, cells.get("NAMESPACE") or self._command.namespace, name, _shown(kind, cells)))
        return True

    def _by_header(self, line: str) -> tuple[str, dict[str, str]] | None:
        if not self._kind:
            return None
        cells, starts = _CELL.findall(line), [heading.start() for heading in self._headings]
        is_aligned = all(line[start - 1 : start] in ("", " ") for start in starts)
        if is_aligned and ("  " in line.strip() or len(cells) != len(starts)):
            cells = [line[start:end].strip() for start, end in pairwise([*starts, len(line)])]
        row = dict(zip((heading[0] for heading in self._headings), cells, strict=False))
        is_row = (
            len(cells) == len(starts)
            and _NAME.fullmatch(row.get("NAME", ""))
            and re.fullmatch(_AGE, row.get("AGE", "0s"))
        )
        is_sound = self._kind != "Pod" or re.fullmatch(r"\d+/\d+", row.get("READY", ""))
        return (self._kind, row) if is_row and is_sound else None

    def _by_shape(self, line: str) -> tuple[str, dict[str, str]] | None:
        for skipped in (1, 2):
            *names, rest = line.split(None, skipped)
            if len(names) < skipped or not all(map(_NAME.fullmatch, names)):
                return None
            hint = kind_named(names[-1].partition("/")[0]) if "/" in names[-1] else None
            hint = hint or self._kind or self._command.kind
            for kind, pattern in _ROWS.items():
                if (hint == kind or (not hint and kind not in _NEEDS_A_HINT)) and (match := pattern.match(rest)):
                    # A node has no namespace, and an Ingress' class can pass for a name.
                    cells = {key.replace("_", "-"): cell for key, cell in match.groupdict().items() if cell}
                    return kind, cells | dict(zip(("NAME", "NAMESPACE"), reversed(names), strict=False))
        return None


def is_header(line: str) -> bool:
    return "NAME" in line[:400] and bool(_HEADER.match(line[:MAX_ROW]))


def _shown(kind: str, cells: dict[str, str]) -> Fields:
    def cell(name: str) -> str | None:
        return value_of(cells.get(name))

    ready, _, of = (cell("READY") or "").partition("/")
    shown: Fields = {
        "age": age_of(cells["AGE"]) if cell("AGE") else None,
        "status": cell("STATUS"),
        "node": cell("NODE"),
        "labels": _pairs(cell("LABELS")),
    }
    if kind == "Pod":
        restarts, _, last = (cell("RESTARTS") or "").partition("(")
        return shown | {
            "ready": number_of(ready),
            "container_count": number_of(of),
            "restarts": number_of(restarts),
            "readiness_gates": [UNNAMED] if len(set((cell("READINESS GATES") or "").split("/"))) > 1 else None,
            "restarted": age_of(last) if last else None,
        }
    if kind == "Service":
        # Before 1.8 there was no TYPE.
        type_ = cell("TYPE") or ("LoadBalancer" if cells.get("EXTERNAL-IP") == "<pending>" else None)
        return shown | {"type": type_, "address": cell("EXTERNAL-IP"), "selector": _pairs(cell("SELECTOR"))}
    counts = [number_of(text) for text in (cell("CURRENT"), cell("UP-TO-DATE"), ready)]
    return shown | {
        "wanted": number_of(cell("DESIRED") or of),
        "present": max((count for count in counts if count is not None), default=None),
        "ready": number_of(ready or cell("AVAILABLE")),
        "is_ready": ready == "True",
        "is_launched": bool(cell("TYPE")),
        "address": cell("ADDRESS"),
        "class": cell("CLASS") or cell("STORAGECLASS"),
        "volume": cell("VOLUME"),
        "has_endpoints": bool(cell("ENDPOINTS")) if kind == "Endpoints" else None,
    }


def _pairs(text: str | None) -> dict[str, str] | None:
    return {key: value for key, _, value in (pair.partition("=") for pair in text.split(","))} if text else None
