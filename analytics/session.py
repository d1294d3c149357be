"""Answers queries on one listing of a lake."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import duckdb

from analytics.cache import Cache
from analytics.catalog import Catalog
from analytics.damage import Result, despite_damage
from analytics.database import Database
from analytics.models import Node
from analytics.results import ResultsBuilder, StaleResultsBuilder, read_manifest
from analytics.slices import Files, by_cluster
from analytics.small_lake import MAX_RECORDS, SmallLakeBuilder
from analytics.sqltext import literal, literal_list, names_in
from ingest.lake.layout import Lake

Row = dict[str, Any]

# A query with one of these words asks what there is, so all of it must be there.
_INTROSPECTION = {
    "show",
    "information_schema",
    "duckdb_views",
    "duckdb_tables",
    "duckdb_columns",
    "query_table",
    "query",
}
_SHOW_TABLES = re.compile(r"\s*show\s+tables[\s;]*", re.IGNORECASE)


class Freshness(NamedTuple):
    cluster: str
    data_end: datetime
    is_approximate: bool
    lost_sources: list[dict[str, Any]]
    """The main sources of a watched cluster that were last seen well before its data ends, each with `seen_until`."""


class Session(Database):
    """Builds each model when first needed. Schema `main` has the marts within the window."""

    def __init__(
        self,
        lake: Lake,
        catalog: Catalog,
        cluster: str | None = None,
        files: Files | None = None,
        threads: int | None = None,
        allows_stale: bool = False,
    ) -> None:
        super().__init__(lake, catalog, threads)
        self._cluster, self._files, self._allows_stale = cluster, files, allows_stale
        self._exposed: set[str] = set()
        self._variables: dict[str, str] = {}

    def despite_damage(self, attempt: Callable[[], Result]) -> Result:
        return despite_damage(attempt, self._start_over)

    def _start_over(self) -> None:
        """A failed read can leave DuckDB unusable."""
        self.__exit__()
        self._connect()
        if self._files is not None:
            self._files = {key: day for key, day in self.lake.live_files().items() if key in self._files}
        self._exposed.clear()
        for name in ("files", "builder"):
            self.__dict__.pop(name, None)
        for name, value in self._variables.items():
            self.set_variable(name, value)

    @cached_property
    def files(self) -> Files:
        return self.lake.live_files(self._cluster) if self._files is None else self._files

    @cached_property
    def builder(self) -> ResultsBuilder | SmallLakeBuilder:
        clusters = list(by_cluster(self.files))
        cache = Cache(self.lake, self.catalog, clusters[0] if len(clusters) == 1 else None)
        records = [file for day in self.files.values() for file in day]
        # A user's SQL may read variables, which only one connection has.
        if sum(file.rows for file in records) <= MAX_RECORDS and not (
            self.catalog.folder or cache.present or any(read_manifest(self.lake, name) for name in clusters)
        ):
            return SmallLakeBuilder(self, records)
        return (StaleResultsBuilder if self._allows_stale else ResultsBuilder)(self, cache, self.files, {})

    @property
    def has_read_lake(self) -> bool:
        return "files" in self.__dict__

    def table(self, name: str) -> str:
        """The whole model, whatever the window."""
        return self.builder.table(name)

    def prepared(self, sql: str) -> str:
        """Builds what the SQL needs, and returns the SQL to run."""
        if _SHOW_TABLES.fullmatch(sql):
            # DuckDB's own answer would have every step on the way to the views too.
            return f"select unnest({literal_list(sorted(mart.public_name for mart in self.catalog.marts))}) as name"
        words = names_in(sql)
        nodes = self.catalog.named_in(sql) + (self.catalog.marts if words & _INTROSPECTION else [])
        self.define_macros(*(node.name for node in nodes if node.layer == "macros"))
        if models := [node for node in nodes if node.layer != "macros"]:
            self.builder.build(node.name for node in models)
        if "records" in words:
            self.builder.define_records()
        for node in models:
            if node.layer == "marts" or node.is_own:
                self._expose(node)
        if "builder" in self.__dict__:
            self.connection.execute(f"set search_path = 'main,{self.builder.schema}'")
        return sql

    def query(self, sql: str, parameters: dict[str, Any] | None = None) -> duckdb.DuckDBPyConnection:
        sql = self.prepared(sql)
        with self.explained():
            return self.connection.execute(sql, parameters)

    def set_variable(self, name: str, value: str) -> None:
        self._variables[name] = value
        self.connection.execute(f'set variable "{name}" = {literal(value)}')

    def rows(self, sql: str, **parameters: Any) -> list[Row]:
        return self.despite_damage(lambda: self._rows(sql, parameters))

    def _rows(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        result = self.query(sql, parameters)
        names = [column[0] for column in result.description]
        with self.explained():
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def freshness(self, is_whole: bool = False) -> list[Freshness]:
        """Reads only each cluster's last days, unless it has the answer, so that it costs little beside any query."""
        days = by_cluster(self.files)
        is_stored = len(self.builder.stored(self.catalog.nodes["cluster_spans"])) == len(days)
        if not (is_whole or is_stored or self.builder.has_built("cluster_spans")):
            last = {partition: self.files[partition] for own in days.values() for partition in list(own)[-2:]}
            if len(last) < len(self.files):
                with Session(self.lake, self.catalog, files=last) as narrow:
                    return narrow.freshness()
        return [
            Freshness(**row)
            for row in self.rows("select cluster, data_end, is_approximate, lost_sources from cluster_spans order by 1")
        ]

    def _expose(self, node: Node) -> None:
        if node.name in self._exposed:
            return
        self._exposed.add(node.name)
        first, last = node.span
        start, end, _ = self.catalog.window
        conditions = ["true"]
        if first and start:
            conditions.append(f"coalesce({last} >= {literal(start)}, true)")
        if first and end:
            conditions.append(f"coalesce({first} < {literal(end)}, true)")
        self.define_macros_in(" ".join(conditions))
        select = f"from {self.table(node.name)} where {' and '.join(conditions)}"
        with self.explained(node):
            self.connection.execute(f'create view main."{node.public_name}" as {select}')
