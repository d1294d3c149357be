"""A place in a text that may be far larger than memory, readable by line or by JSON value."""

import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

MAX_VALUE_CHARACTERS = 16 << 20
CHUNK_CHARACTERS = 1 << 20

# Arrays under these keys are read element by element.
LIST_KEYS = ("items", "records", "logEvents", "events", "resourceLogs", "entries")

_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder(strict=False).raw_decode

Fields = dict[str, Any]


class BrokenJson(Exception):
    pass


class Cursor:
    def __init__(self, stream: io.BufferedReader) -> None:
        self._text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")
        self._buffer = ""
        self._position = 0
        self._counted = 0
        self._lines_before = 0
        self._is_drained = False

    @property
    def line_number(self) -> int:
        self._lines_before += self._buffer.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._lines_before + 1

    def whole_text(self, limit: int) -> str | None:
        """All that is left, if that is within the limit."""
        text = self.peek(limit + 1)
        return text if len(text) <= limit else None

    def peek(self, length: int) -> str:
        self._fill(length)
        return self._buffer[self._position : self._position + length]

    def peek_line(self) -> str | None:
        """The rest of the line, cut to the limit. None at the end."""
        while (end := self._buffer.find("\n", self._position)) < 0:
            available = len(self._buffer) - self._position
            if self._is_drained or available >= MAX_VALUE_CHARACTERS:
                return self._buffer[self._position :] or None
            self._fill(2 * available + 1)
        return self._buffer[self._position : end]

    def skip_line(self) -> None:
        while (end := self._buffer.find("\n", self._position)) < 0:
            self._position = len(self._buffer)
            if self._is_drained:
                return
            self._fill(1)
        # Spares `line_number` a second pass over the line.
        if self._counted == self._position:
            self._counted, self._lines_before = end + 1, self._lines_before + 1
        self._position = end + 1

    def skip_lines_while(self, take: Callable[[str], bool]) -> None:
        """Offers only the lines that are already in memory, which spares two calls for each."""
        buffer, start, lines = self._buffer, self._position, self.line_number - 1
        while (end := buffer.find("\n", start)) >= 0 and take(buffer[start:end]):
            start, lines = end + 1, lines + 1
        self._position, self._counted, self._lines_before = start, start, lines

    def lines(self) -> Iterator[str]:
        while (line := self.peek_line()) is not None:
            self.skip_line()
            yield line

    def skip(self, length: int) -> None:
        self._position += length

    def values(self) -> Iterator[tuple[Any, Fields]]:
        """Reads one JSON object or array. Of a list it yields each element, with the list's own fields so far."""
        if self._take("["):
            yield from ((element, {}) for element in self._elements())
            return
        self._expect("{")
        fields: Fields = {}
        is_list = False
        while not self._take("}"):
            key = self._value()
            self._expect(":")
            if not isinstance(key, str):
                raise BrokenJson("a key is not a string")
            if key in LIST_KEYS and self._take("["):
                fields[key] = []
                for element in self._elements():
                    is_list = True
                    yield element, fields
            else:
                fields[key] = self._value()
            self._take(",")
        if not is_list:
            yield fields, {}
        # An element of a list whose start was broken or cut off.
        self._take(",")

    def _elements(self) -> Iterator[Any]:
        while not self._take("]"):
            yield self._value()
            self._take(",")

    def _value(self) -> Any:
        self._take("")
        while True:
            try:
                value, self._position = _decode(self._buffer, self._position)
                return value
            except RecursionError as error:
                raise BrokenJson("it nests too deeply") from error
            except ValueError as error:
                reason = getattr(error, "msg", "a number is too long")
                is_cut = getattr(error, "pos", 0) > len(self._buffer) - 16 or reason.startswith("Unterminated")
                available = len(self._buffer) - self._position
                if not is_cut or self._is_drained:
                    raise BrokenJson("it is cut off" if is_cut else reason) from error
                if available > MAX_VALUE_CHARACTERS:
                    raise BrokenJson(f"one value is over {MAX_VALUE_CHARACTERS >> 20} MiB") from error
                self._fill(2 * available + 1)

    def _take(self, token: str) -> bool:
        while True:
            self._fill(4096)
            space = _SPACE.match(self._buffer, self._position)
            end = space.end() if space else self._position
            if end < len(self._buffer) - 64 or self._is_drained:
                break
            self._position = end
        if not self._buffer.startswith(token, end):
            return False
        self._position = end + len(token)
        return True

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise BrokenJson(f"expected {token}")

    def _fill(self, length: int) -> None:
        missing = length - (len(self._buffer) - self._position)
        if missing > 0 and not self._is_drained:
            self._lines_before, self._counted = self.line_number - 1, 0
            wanted = max(missing, CHUNK_CHARACTERS)
            more = self._text.read(wanted)
            self._is_drained = len(more) < wanted
            self._buffer, self._position = self._buffer[self._position :] + more, 0
