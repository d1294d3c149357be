"""Reads a file that is small enough to be a paste, in which output may be decorated, cut off or set in prose."""

import io
import re

from ingest.files.cursor import Cursor
from ingest.files.event_rows import Row
from ingest.files.formats import FileReader
from ingest.files.log_sources import LogSource
from ingest.files.objects import Unusable, is_object
from ingest.files.pastes.commands import Command
from ingest.files.pastes.cut_json import mend
from ingest.files.pastes.decorations import Block, split_paste
from ingest.files.pastes.joining import MAX_OBJECTS
from ingest.files.pastes.object_tables import is_header
from ingest.files.record_builder import Collector
from ingest.files.sources import SavedFile

MAX_PASTE_CHARACTERS = 1 << 20
# Each try reads the rest of the text.
MAX_TRIES_TO_MEND = 100

# What a program wrote, and nobody has pasted into.
_SAVED_DOCUMENT = re.compile(r'\s*(?:[{\[]\s*["{\[\]}]|---|apiVersion:|kind:|items:|- apiVersion:)')
_PROMPT_OR_FENCE = re.compile(r"^(?:\$ |```|\S{1,100}[$#] (?:k|kubectl|oc) )", re.M)


def reader_for(collector: Collector, file: SavedFile) -> FileReader:
    cursor = Cursor(file.stream)
    if (text := cursor.whole_text(MAX_PASTE_CHARACTERS)) is None:
        return FileReader(collector, file, cursor)
    # Text that was copied from a web page has no-break spaces.
    return PasteReader(collector, file, _cursor_on(text.replace("\xa0", " ")) if "\xa0" in text else cursor)


class PasteReader(FileReader):
    _command = Command()
    _context: str | None = None
    _tries_to_mend = 0

    def _read_content(self) -> None:
        self._descriptions.reads_parts = self._values.is_paste = True
        text = self._rest()
        if _SAVED_DOCUMENT.match(text) and not _PROMPT_OR_FENCE.search(text):
            return self._read_lines()
        for block in split_paste(text):
            self._context = self._context or block.command.context
            if block.command.context in (None, self._context):
                self._read_block(block)
            else:
                self._skip(Unusable("output of another --context than the first; give each cluster's on its own"))
        return None

    def _read_block(self, block: Block) -> None:
        command = self._command = self._descriptions.command = block.command
        self._objects.start(command)
        self._tables.namespace, self._tables.last_row = command.namespace, None
        self._logs.start(
            LogSource(command.name, command.namespace) if command.verb == "logs" and command.name else None
        )
        self._may_be_yaml, self._no_yaml_until, self._values.may_be_cut = True, 0, False
        self._cursor = _cursor_on(block.text)
        self._read_lines()
        self._descriptions.finish()
        self._collector.paste.shows_events |= (
            self._tables.has_header or command.kind == "Event" or command.verb == "events"
        )

    def _take_row(self, row: Row) -> None:
        """A later command may yet name its object, and the next line may go on with its message."""
        if len(self._collector.paste.rows) < MAX_OBJECTS:
            self._collector.paste.rows.append(row)
        else:
            super()._take_row(row)

    def _try_structured(self, line: str) -> bool:
        return self._try_csv(line[:8192]) or super()._try_structured(line)

    def _read_long_json(self, line: str) -> None:
        """The text may end in the middle of one object. Of a list, the whole items are read anyway."""
        self._tries_to_mend += 1
        text = self._rest() if self._tries_to_mend <= MAX_TRIES_TO_MEND else ""
        is_cut = '"items"' not in text and '"observed_at"' not in text and text.count("{") > text.count("}")
        if is_cut and "\n{" not in text and isinstance(value := mend(text), dict) and is_object(value):
            self._cursor.skip(len(text))
            self._values.may_be_cut = True
            self._values.read(value)
        else:
            super()._read_long_json(line)

    def _read_yaml(self) -> None:
        # kubectl prints the status last, and YAML that lacks its end is still YAML.
        self._values.may_be_cut = self._command.verb == "get" and "\nkind: List" not in self._rest()
        super()._read_yaml()

    def _see_logged(self, line: str) -> None:
        self._loose.read_logged(line, self._command)

    def _try_loose(self, line: str, row_before: Row | None) -> bool:
        if not row_before or is_header(line):
            return self._loose.try_bare(line, self._command)
        row_before.message, self._tables.last_row = f"{row_before.message} {line.strip()}"[:65_536], row_before
        return True

    def _rest(self) -> str:
        return self._cursor.peek(MAX_PASTE_CHARACTERS)


def _cursor_on(text: str) -> Cursor:
    return Cursor(io.BufferedReader(io.BytesIO(text.encode("utf-8-sig"))))
