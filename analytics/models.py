"""Reads the SQL files: what each is called, what its opening comment declares, and what it refers to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from analytics.textfiles import read_text
from ingest.errors import UserError

_PACKAGED = Path(__file__).parent / "sql"
SQL_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parent.parent / "sql"

# A built-in model reads only from its own layer and from earlier ones.
LAYERS = (
    *("macros", "contracts", "staging", "daily", "entities", "waits"),
    *("causes", "risks", "incidents", "marts", "look_back"),
)
_OWN_LAYERS = ("staging", "daily", "intermediate", "causes", "risks", "marts")
# Keeps a user's model apart from a built-in one that a later release gives the same name.
OWN_PREFIX = "own__"


@dataclass
class Node:
    name: str
    layer: str
    text: str
    """As it is in the file."""
    file: Path | None = None
    is_own: bool = False
    """From the user's folder."""

    @cached_property
    def notes(self) -> dict[str, str]:
        """The `-- name: text` lines of the opening comment."""
        return dict(re.findall(r"^-- (\w+): (.*)$", re.split(r"^(?!--)", self.text, maxsplit=1, flags=re.M)[0], re.M))

    def listed(self, note: str) -> list[str]:
        return [word.strip() for word in self.notes.get(note, "").split(",") if word.strip()]

    @property
    def grain(self) -> str:
        first = self.text.partition("\n")[0]
        return first.removeprefix("--").strip() if first.startswith("--") else ""

    @property
    def span(self) -> tuple[str, str]:
        """The expressions for a row's start and end, if it has them."""
        start, _, end = self.notes.get("spans", "").partition(" to ")
        return start, end or start

    @property
    def public_name(self) -> str:
        return self.name.removeprefix(OWN_PREFIX)

    @cached_property
    def is_step(self) -> bool:
        """In a folder that is named after another model."""
        return bool(self.file and self.file.parent.name not in (self.layer, self.public_name))

    @property
    def is_stage(self) -> bool:
        return self.layer == "waits" and self.name.endswith("_waits")

    @property
    def is_cause(self) -> bool:
        return self.layer == "causes" and bool(self.file) and not self.is_own and not self.is_step


@cache
def built_in_nodes() -> list[Node]:
    macros = [
        Node(name, "macros", sql, file)
        for file in sorted(SQL_FOLDER.glob("macros/*.sql"))
        for sql, name in re.findall(r"^(create macro (\w+).*?);$", read_text(file), re.M | re.S)
    ]
    files = ((layer, file) for layer in LAYERS[1:] for file in sorted(SQL_FOLDER.glob(f"{layer}/**/*.sql")))
    return macros + [Node(name_of(file), layer, _select_in(file), file) for layer, file in files]


def own_nodes(folder: Path) -> Iterator[Node]:
    for layer in _OWN_LAYERS:
        for file in sorted(folder.glob(f"{layer}/*.sql")):
            yield Node(OWN_PREFIX + name_of(file), layer, _select_in(file), file, is_own=True)


def name_of(file: Path) -> str:
    if not re.fullmatch(r"[a-z_][a-z0-9_]*", file.stem):
        raise UserError(f"{file}: name the file with lower-case letters, digits and underscores.")
    return file.stem


def _select_in(file: Path) -> str:
    return read_text(file).replace("\r\n", "\n").rstrip().removesuffix(";")
