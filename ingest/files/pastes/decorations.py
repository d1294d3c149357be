"""Takes off what a terminal, a ticket or a mail has added to some commands' output, and splits it by command."""

import html
import json
import re
import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ingest.files.pastes.commands import Command, read_command, read_title

COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|\x1b\][^\x07\x1b]{0,200}(?:\x07|\x1b\\)")
_QUOTE = re.compile(r" {0,4}(?:> ?){1,8}")
_FENCE = re.compile(r"\s{0,16}(?:```|~~~|\{code[^}]{0,40}\}|\{noformat\}|</?pre>(?:<code>)?)[\w-]{0,20}\s*$")
_RULE = re.compile(r"\s*[┌└├╭╰╔╚╠┏┗┡+|][-─━═┬┴┼╦╩╬┳┻╇+|:= ]{3,}[┐┘┤╮╯╗╝╣┓┛┩+|]?\s*$")
_BORDERS = "│┃║"
# What starts a line of its own, and so is not the rest of a wrapped one.
_LINE_START = re.compile(
    r"\s*$|\s{2}|[A-Z][\w -]{0,40}:(?:\s{2}|\t|$)|NAME(?:SPACE)?\s|LAST SEEN|\[pod/"
    r'|[IWEF]\d{4} \d|\d{4}-\d\d-\d\d|[A-Z][a-z]{2} [ \d]\d \d\d:|\{"|\S+ {2,}\S+ {2,}\S+ {2,}\S'
)
_FOLDED_MESSAGE = re.compile(r"^( {0,40})message: [^|>\"\n].*+(?:\n\1 ++\S.*+)+", re.M)
_BLOCK_MESSAGE = re.compile(r"^( {0,40}(?:- )?message:) [|>]-?\n( {1,44})(\S.*+(?:\n\2.++)*+)", re.M)
_EMPHASIS = re.compile(r"(?<!\S)_?\*\*([^*\s][^*]{0,1000}+)\*\*_?(?!\S)")
_COLUMNS = re.compile(r"\s\d+/\d+\s{2}|\sNAME")
_STERN = re.compile(r'(?:[a-z0-9-]{1,63} )?([a-z0-9.]{1,63}-[a-z0-9.-]{1,190}) ([a-z0-9-]{1,63}) (?=\{"|[IWEF]\d{4} )')
_TERMINAL_WIDTHS = (80, 100, 120, 132)


class Block(NamedTuple):
    command: Command
    text: str


def split_paste(text: str) -> Iterator[Block]:
    text = html.unescape(text) if re.search(r"&quot;|&lt;none&gt;", text) and not re.search('["<]', text) else text
    lines = [_unquoted(line) for line in COLOUR.sub("", text).split("\n")]
    fenced = groupby(lines, lambda line: bool(_FENCE.match(line)))
    lines = [line for _, part in fenced for line in textwrap.dedent("\n".join(part)).split("\n")]
    command, output = Command(), list[str]()
    for line in _unwrapped(lines):
        title = read_title(line) if line.lstrip().startswith(("┌", "╭")) else None
        following = title or read_command(line)
        if following is None and not _FENCE.match(line):
            output += [] if _RULE.match(line) or line.lstrip().startswith(("┌", "└")) else [_without_borders(line)]
            continue
        has_output = any(map(str.strip, output))
        if has_output:
            yield _block(command, output)
        # A command may stand above the fence that holds its output.
        command, output = following or (Command() if has_output else command), []
    yield _block(command, output)


def _block(command: Command, lines: list[str]) -> Block:
    """A message that YAML has folded is put on one line, so that it is whole even if its object is not."""
    text = textwrap.dedent("\n".join(lines))
    text = _BLOCK_MESSAGE.sub(lambda match: f"{match[1]} {json.dumps(' '.join(match[3].split()))}", text)
    return Block(command, _FOLDED_MESSAGE.sub(lambda match: re.sub(r"\n +", " ", match[0]), text))


def _unquoted(line: str) -> str:
    quote = _QUOTE.match(line)
    line = line[quote.end() :] if quote else line
    # k9s wraps a long log line between its borders.
    line = re.sub(" ?││ ?", "", line) if line.count("││") and not _COLUMNS.search(line) else line
    indent = len(line) - len(line.lstrip())
    if stern := _STERN.match(line, indent):
        return f"{line[:indent]}[pod/{stern[1]}/{stern[2]}] {line[stern.end() :]}"
    inline = re.fullmatch(r"\s*+(`{1,3}|\*\*)([^`*]++)\1\s*", line) if "`" in line or "**" in line else None
    return inline[2] if inline else _EMPHASIS.sub(r"\1", line) if "**" in line else line


def _without_borders(line: str) -> str:
    bare = line.strip()
    if bare.startswith(tuple(_BORDERS)):
        return re.sub(f"[{_BORDERS}]", " ", bare).rstrip()
    return bare.replace("|", " ").rstrip() if bare.startswith("| ") and bare.endswith("|") else line


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """A terminal breaks every longer line at the same column."""
    width = max(map(len, lines))
    is_wrapped = 60 <= width <= 400 and (width in _TERMINAL_WIDTHS or sum(len(line) == width for line in lines) > 1)
    whole: list[str] = []
    for line in lines:
        was_cut = is_wrapped and whole and len(whole[-1]) >= width - 1 and not whole[-1].endswith((*_BORDERS, "┐", "|"))
        if was_cut and not (_starts_a_line(line, whole) or read_command(line) or _FENCE.match(line)):
            # A space at the break is lost in copying.
            whole[-1] = whole[-1].ljust(width)
            whole.append(line)
            continue
        if whole:
            yield "".join(whole)
        whole = [line]
    yield "".join(whole)


def _starts_a_line(line: str, before: list[str]) -> bool:
    # A break within the padding of a table leaves the rest of that padding.
    is_in_padding = before[-1].endswith(" ") and line.strip() and len(line) < len(before[0])
    return bool(_LINE_START.match(line)) and not is_in_padding
