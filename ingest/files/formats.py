"""Reads one file by its content. A file may mix forms, as `kubectl cluster-info dump` does."""

import csv
import re
from typing import Any

import msgspec

from ingest.files.cursor import MAX_VALUE_CHARACTERS, BrokenJson, Cursor
from ingest.files.descriptions import DescriptionReader
from ingest.files.event_rows import Row, RowCollector
from ingest.files.event_tables import TableReader
from ingest.files.exports import from_csv, is_csv_header, logcli_row
from ingest.files.logs import LogReader
from ingest.files.objects import NotKept, Unusable
from ingest.files.pastes.decorations import COLOUR
from ingest.files.pastes.joining import MAX_OBJECTS
from ingest.files.pastes.loose_lines import LooseLineReader
from ingest.files.pastes.object_tables import ObjectTableReader
from ingest.files.pastes.shapes import Sighting
from ingest.files.record_builder import Collector
from ingest.files.recordings import Recording
from ingest.files.sources import SavedFile
from ingest.files.values import ValueReader
from ingest.files.yaml_documents import BrokenYaml, read_documents
from ingest.records.log_entries import MAX_LINE_BYTES

_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\[\]])')
_DOCUMENT_START = re.compile(r'\s*[{\[][\s{]*"(?:apiVersion|kind|items|metadata|type)"')
_YAML_START = re.compile(r"""\s*(?:---(?:\s|$)|%YAML|(?:- +)?["']?[a-z]\w*["']?:(?:\s|$)|\{ *\w+:)""")
_YAML_EVIDENCE = re.compile(
    r"""(?:^[ -]*|\{ *)["']?(?:apiVersion|metadata|involvedObject|regarding|resourceLogs|insertId)["']?:(?:\s|$)""",
    re.M,
)
_NOT_YAML = re.compile(r"\s*(?:error|stdout|stderr|warning):")
_KUBECTL_COMPLAINT = re.compile(r"(?:error: |Error from server|No resources found|The connection to the server)")
_TELLING_COMPLAINT = re.compile(r"failed calling webhook|failing to pull|pods \S{1,260} is forbidden: ex|evicting pod")
# klog lines that kubectl itself writes before its output.
_KUBECTL_NOTICES = ("client-side throttling", "warnings.go", "memcache.go")


class FileReader:
    def __init__(self, collector: Collector, file: SavedFile, cursor: Cursor) -> None:
        self._collector, self._name, self._cursor = collector, file.name, cursor
        self.first_fault: Unusable | None = None
        self._recording = Recording(collector)
        self._logs = LogReader(collector, file.name)
        self._loose = LooseLineReader(collector.paste, file.modified_at)
        self._values = ValueReader(collector, self._logs, self._recording, self._loose, self._skip)
        rows = RowCollector(self._take_row)
        self._tables, self._objects = TableReader(rows), ObjectTableReader(self._see)
        self._descriptions = DescriptionReader(rows, self._see, lambda reason: self._skip(Unusable(reason)))
        self._may_be_yaml, self._no_yaml_until = True, 0
        collector.file_time = file.modified_at

    def read(self) -> None:
        head = self._cursor.peek(8192)
        if not head.strip():
            return self._skip(Unusable("empty file"))
        if head.count("\0") > 8:
            return self._skip(Unusable("binary file"))
        try:
            if "\x1b" in head or not self._try_csv(head.partition("\n")[0]):
                self._read_content()
        finally:
            self._descriptions.finish()
            self._logs.finish()
        return None

    def _read_content(self) -> None:
        self._read_lines()

    def _take_row(self, row: Row) -> None:
        self._collector.add_row(row)

    def _see(self, sighting: Sighting) -> None:
        if not self._collector.paste.see(sighting):
            self._skip(Unusable(f"row or description beyond the first {MAX_OBJECTS:,} objects"))

    def _read_lines(self) -> None:
        cursor = self._cursor
        while (line := cursor.peek_line()) is not None:
            if line.startswith('{"') and '"observed_at"' in line and self._recording.try_line(line):
                cursor.skip_line()
                cursor.skip_lines_while(self._recording.try_line)
            elif line.startswith("\ufeff"):
                cursor.skip(1)
            elif self._descriptions.is_open:
                if self._descriptions.try_line(line[:MAX_LINE_BYTES]):
                    cursor.skip_line()
            elif not self._try_structured(line):
                cursor.skip_line()
                self._read_text(COLOUR.sub("", line[:MAX_LINE_BYTES]) if "\x1b" in line else line[:MAX_LINE_BYTES])

    def _try_structured(self, line: str) -> bool:
        return self._try_json(line) or self._try_yaml(line)

    def _try_json(self, line: str) -> bool:
        if not line.lstrip().startswith(("{", "[")) or not _JSON_START.match(ahead := self._cursor.peek(300)):
            return False
        if len(line) < MAX_VALUE_CHARACTERS and (value := _parse_line(line)) is not None:
            if self._logs.has_open_entry and line[0].isspace():
                return False
            self._cursor.skip_line()
            self._values.read(value)
            return True
        # A provider's error body may run over several lines of one log entry.
        if self._logs.has_open_entry and not _DOCUMENT_START.match(ahead):
            return False
        self._read_long_json(line)
        return True

    def _read_long_json(self, line: str) -> None:
        is_one_line = len(line.strip()) > 2 and len(line) < MAX_VALUE_CHARACTERS
        started_on = self._cursor.line_number
        try:
            if is_one_line and self._cursor.peek(len(line) + 3).endswith('\n{"') and '"items"' not in line:
                raise BrokenJson("the line is not whole")
            for value, list_fields in self._cursor.values():
                self._values.read(value, list_fields)
        except BrokenJson as error:
            self._recording.see_broken_line()
            self._may_be_yaml = False
            line_number = started_on if is_one_line else self._cursor.line_number
            self._skip(Unusable(f"broken JSON ({error})"), f"{self._name}:{line_number}")
            if self._cursor.line_number == started_on or self._cursor.peek(2) != '{"':
                self._cursor.skip_line()

    def _try_yaml(self, line: str) -> bool:
        if not self._may_be_yaml or not _YAML_START.match(line[:200]) or _NOT_YAML.match(line):
            return False
        if self._cursor.line_number < self._no_yaml_until:
            return False
        if not _YAML_EVIDENCE.search(ahead := self._cursor.peek(65_536)):
            self._no_yaml_until = self._cursor.line_number + ahead.count("\n", 0, 32_768)
            return False
        self._read_yaml()
        return True

    def _read_yaml(self) -> None:
        for document in read_documents(self._cursor.lines()):
            if isinstance(document, BrokenYaml):
                self._skip(Unusable(f"broken YAML ({document})"), f"{self._name}:{self._cursor.line_number - 1}")
            else:
                self._values.read(document)

    def _try_csv(self, first_line: str) -> bool:
        delimiter = max(",;\t", key=first_line.count)
        if not is_csv_header([name.strip('" ') for name in first_line.split(delimiter)]):
            return False
        is_spaced = f"{delimiter} " in first_line
        csv.field_size_limit(MAX_VALUE_CHARACTERS)
        try:
            for row in csv.DictReader(
                (f"{line}\n" for line in self._cursor.lines()),
                delimiter=delimiter,
                restkey="rest",
                skipinitialspace=is_spaced,
            ):
                self._values.read(from_csv(row, delimiter))
        except csv.Error as error:
            self._skip(Unusable(f"the rest of a broken CSV file ({error})"))
        return True

    def _read_text(self, line: str) -> None:
        if self._logs.try_section(line):
            self._may_be_yaml = False
            return None
        row_before, self._tables.last_row = self._tables.last_row, None
        readers = (self._tables.try_line, self._descriptions.try_line, self._objects.try_line, self._loose.try_journal)
        if not self._logs.is_in_section and any(try_line(line) for try_line in readers):
            return None
        if row := logcli_row(line):
            return self._values.read(row)
        source, stamp, text, is_partial = self._logs.unwrap(line)
        # An event exporter's output, read with `kubectl logs --timestamps`.
        if text.startswith('{"metadata"') and (value := _parse_line(text)):
            self._values.read(value)
        elif _KUBECTL_COMPLAINT.match(line) and not self._logs.has_open_entry:
            if not (_TELLING_COMPLAINT.search(line) and self._try_loose(line, None)):
                self._skip(Unusable("a message from kubectl in place of its output"))
        elif self._logs.feed(source, stamp, text, is_partial):
            self._may_be_yaml &= any(notice in text for notice in _KUBECTL_NOTICES)
            self._see_logged(line)
        elif line.strip() and not self._try_loose(line, row_before):
            self._skip(Unusable("line that is no row, log entry or error that kubelag knows"))
        return None

    def _see_logged(self, line: str) -> None:
        pass

    def _try_loose(self, line: str, row_before: Row | None) -> bool:
        return False

    def _skip(self, error: Unusable, place: str | None = None) -> None:
        self._collector.skip(str(error), place or self._name)
        if not isinstance(error, NotKept):
            self.first_fault = self.first_fault or error


def _parse_line(line: str) -> Any:
    try:
        return msgspec.json.decode(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return None
