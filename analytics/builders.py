"""Builds models in a schema: from record files, and from the cached slices."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from analytics.cache import Cache
from analytics.database import Database
from analytics.empty_models import KIND_PREFIX, empty_models
from analytics.models import Node
from analytics.relations import files_sql
from analytics.slices import Files
from analytics.sqltext import code_of
from ingest.lake.layout import DataFile

# A model without these only picks columns and rows, which is not worth a copy.
_WORK = re.compile(r"\b(join|group by|over|unnest|distinct)\b")


class Given(NamedTuple):
    """A model's rows from somewhere other than its own SQL."""

    select: str
    origin: str


class Builder:
    """Computes every model from the records."""

    def __init__(self, database: Database, records: Sequence[DataFile]) -> None:
        self.database, self.catalog = database, database.catalog
        self.schema = database.new_schema("models")
        self._records = records
        self._built: set[str] = set()
        self._givens: dict[str, Given | None] = {}
        self._emptiness: dict[str, bool] = {}
        self._counts: dict[str, int | None] = {}

    def table(self, name: str) -> str:
        self.build([name])
        return f"{self.schema}.{name}"

    def build(self, names: Iterable[str]) -> None:
        for node in self.catalog.plan(names, lambda node: node.layer == "macros" or self.needs_no_input(node)):
            self.build_one(node)

    def needs_no_input(self, node: Node) -> bool:
        return node.name in self._built or bool(self._given(node)) or self.is_skipped(node)

    def build_one(self, node: Node) -> None:
        if node.layer == "macros":
            self.database.define_macros(node.name)
        elif node.name not in self._built:
            self._create(node)
            self._built.add(node.name)

    def has_built(self, name: str) -> bool:
        return name in self._built

    def given(self, node: Node) -> Given | None:
        return None

    def define_records(self, select: str | None = None) -> None:
        if "records" not in self._built:
            select = select or files_sql(self._records, self.database.url)
            node = Node("records", "staging", select)
            self.database.create(self.schema, node, select, self.is_view(node), "records")
            self._built.add("records")

    def is_view(self, node: Node) -> bool:
        return node.layer == "staging" or not (
            node.is_own
            or (node.layer == "causes" and node.file)
            or "table" in node.notes
            or _WORK.search(code_of(node.text))
        )

    def is_quick_to_read(self, node: Node) -> bool:
        return node.layer != "staging"

    def _given(self, node: Node) -> Given | None:
        if node.name not in self._givens:
            self._givens[node.name] = self.given(node)
        return self._givens[node.name]

    def is_skipped(self, node: Node) -> bool:
        return not self.is_view(node) and self._lacks_input(node.name)

    def _lacks_input(self, name: str) -> bool:
        # What it needs was derived without the user's models.
        model = None if self.catalog.has_own_sql(name) else empty_models().get(name)
        return bool(model and any(all(map(self._is_empty, inputs)) for inputs in model.needs))

    def _is_empty(self, rows: str) -> bool:
        if rows.startswith(KIND_PREFIX):
            return rows.removeprefix(KIND_PREFIX) not in self._kinds
        if rows not in self._emptiness:
            name, _, condition = rows.partition(" ")
            node = self.catalog.nodes[name]
            self._emptiness[rows] = (not self._given(node) and self._lacks_input(name)) or (
                self.is_quick_to_read(node) and not self._has_rows(name, condition)
            )
        return self._emptiness[rows]

    def _has_rows(self, name: str, condition: str) -> bool:
        table = self.table(name)
        if (count := self._counts.get(name)) is None or (count and condition):
            return self.database.has_rows(f"from {table} {condition}")
        return count > 0

    @cached_property
    def _kinds(self) -> set[str]:
        self.define_records()
        with self.database.explained():
            rows = self.database.connection.execute(f"select distinct kind from {self.schema}.records").fetchall()
        return {kind for (kind,) in rows}

    def _create(self, node: Node) -> None:
        if given := self._given(node):
            self.database.create(self.schema, node, given.select, True, given.origin)
        elif self.is_skipped(node):
            self.database.create_empty(self.schema, node, empty_models()[node.name].columns)
        else:
            if node.layer == "staging" or (node.is_own and "records" in node.text.lower()):
                self.define_records()
            select, is_view = self.catalog.sql_of(node), self.is_view(node)
            self._counts[node.name] = self.database.create(self.schema, node, select, is_view, "computed")


class MergingBuilder(Builder):
    """Takes the daily models from the cache, and reduces only the record files that it lacks."""

    def __init__(
        self, database: Database, cache: Cache, files: Files, reducers: dict[tuple[DataFile, ...], Builder]
    ) -> None:
        super().__init__(database, [file for day in files.values() for file in day])
        self.cache, self.files, self.reducers = cache, files, reducers

    def given(self, node: Node) -> Given | None:
        return self.slices_of(node) if node.name in self.catalog.cached_models else None

    def slices_of(self, node: Node, more_paths: Sequence[str] = ()) -> Given:
        cached, rest = self.cache.split(self.files, node.name)
        paths = [*more_paths, *cached]
        parts = [self.database.read_sql(paths)] if paths else []
        if rest or not parts:
            # No answer depends on where slices end, so all that is missing is reduced as one.
            if tuple(rest) not in self.reducers:
                self.reducers[tuple(rest)] = Builder(self.database, rest)
            parts.append(f"select * from {self.reducers[tuple(rest)].table(node.name)}")
        return Given(" union all by name ".join(parts), "reduced" if not cached else "part cache" if rest else "cache")

    def is_view(self, node: Node) -> bool:
        """What reads the records directly stays a view, so that a query's filters and columns reach the files."""
        return self.catalog.reads_records(node) or super().is_view(node)
