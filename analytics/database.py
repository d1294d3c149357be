"""One in-memory DuckDB, which can open a lake's files."""

import itertools
import logging
import tempfile
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import duckdb

from analytics.catalog import Catalog
from analytics.damage import DamageFound, could_be_damage, set_aside_cut_files, set_aside_damaged
from analytics.models import Node
from analytics.sqltext import literal, literal_list
from ingest.errors import UserError
from ingest.lake.layout import Lake

trace = logging.getLogger("kubelag.trace")

_CONNECTION_SETTINGS = "set TimeZone = 'UTC'; set enable_progress_bar = false"
# Only ATTACH takes this option, and the database in use cannot be replaced.
_ALLOW_COMPRESSION = (
    "attach ':memory:' as aside; use aside; attach or replace ':memory:' as memory (compress); use memory; detach aside"
)
# Compressing takes seconds, so only the tables of a very large cluster are worth it.
LARGE_TABLE_ROWS = 100_000
MAX_UNCOMPRESSED_MB = 600


class Database:
    def __init__(self, lake: Lake, catalog: Catalog, threads: int | None = None) -> None:
        self.lake, self.catalog, self._threads = lake, catalog, threads
        self._connect()

    def _connect(self) -> None:
        lake, threads = self.lake, self._threads
        self._opened: dict[str, None] = {}
        # DuckDB makes this folder only if it has to spill, and removes it when it closes.
        spill_folder = f"{tempfile.gettempdir()}/kubelag-{uuid.uuid4().hex}"
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "temp_directory": spill_folder,
                "python_enable_replacements": False,
                # A checkpoint compresses the tables, and `create` decides when.
                "checkpoint_threshold": "1TB",
            }
        )
        self._of_this_thread = threading.local()
        self.connection.execute(f"{_CONNECTION_SETTINGS}; set parquet_metadata_cache = true; {_ALLOW_COMPRESSION}")
        self._compressed_mb = 0
        if threads:
            self.connection.execute(f"set threads = {threads}")
        lake.store.attach(self.connection)
        self._downloads = None
        if "://" in lake.store.location:
            from analytics.downloads import Downloads

            self._downloads = Downloads(lake.store)
            self.connection.register_filesystem(self._downloads)
        self._macros: set[str] = set()
        self._schemas = itertools.count()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        return getattr(self._of_this_thread, "connection", self._connection)

    def connect_this_thread(self) -> None:
        """A connection runs one statement at a time."""
        self._of_this_thread.connection = self._connection.cursor().execute(_CONNECTION_SETTINGS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        if self._downloads:
            self._downloads.close()

    def url(self, path: str) -> str:
        self._opened[path] = None
        return self._url(path)

    def _url(self, path: str) -> str:
        return self._downloads.url(path) if self._downloads else self.lake.store.url(path)

    def lock_down(self, memory_mb: int) -> None:
        """From here on, SQL can open only the files that its views already read, and can change no setting."""
        self.connection.execute(
            f"set allowed_paths = {literal_list(map(self._url, self._opened))}; set autoload_known_extensions = false;"
            f" set max_temp_directory_size = '0B'; set enable_external_access = false;"
            f" set memory_limit = '{memory_mb + self._megabytes_in_use()}MB'; set lock_configuration = true"
        )

    def _megabytes_in_use(self) -> int:
        [(used,)] = self.connection.execute("select sum(memory_usage_bytes) // 1000000 from duckdb_memory()").fetchall()
        return int(used)

    def read_sql(self, paths: Iterable[str]) -> str:
        """With hive partitioning, a folder such as `namespace=monitoring` above the lake would overwrite a column."""
        return f"select * from read_parquet({literal_list(map(self.url, paths))}, hive_partitioning = false)"

    def parquet(self, select: str, node: Node | None = None) -> bytes:
        with tempfile.TemporaryDirectory() as scratch, self.explained(node):
            file = Path(scratch, "rows.parquet")
            self.connection.execute(f"copy ({select}) to {literal(str(file))} (format parquet, compression zstd)")
            return file.read_bytes()

    def has_rows(self, select: str) -> bool:
        with self.explained():
            return bool(self.connection.execute(f"select 1 from ({select}) limit 1").fetchall())

    def new_schema(self, prefix: str) -> str:
        name = f"{prefix}_{next(self._schemas)}"
        self.connection.execute(f"create schema {name}")
        return name

    def define_macros_in(self, sql: str) -> None:
        self.define_macros(*(node.name for node in self.catalog.named_in(sql) if node.layer == "macros"))

    def define_macros(self, *names: str) -> None:
        if lacking := set(names) - self._macros:
            plan = self.catalog.plan(lacking, lambda node: node.name in self._macros)
            nodes = [node for node in plan if node.name not in self._macros]
            with self.explained(nodes[-1]):
                self.connection.execute("\n;".join(["set search_path = 'main'", *(node.text for node in nodes)]))
            self._macros.update(node.name for node in nodes)

    def create(self, schema: str, node: Node, select: str, is_view: bool, origin: str) -> int | None:
        """Returns a table's number of rows."""
        started = time.perf_counter()
        with self.explained(node):
            result = self.connection.execute(
                f"set search_path = '{schema},main'; create {'view' if is_view else 'table'} {node.name} as\n{select}"
            )
            count = None if is_view else int(result.fetchall()[0][0])
            if count and count >= LARGE_TABLE_ROWS:
                self._compress_if_grown()
            seconds = time.perf_counter() - started
            if trace.isEnabledFor(logging.DEBUG) and node.file and node.layer not in ("staging", "contracts"):
                # Counting a view on the records would read them all.
                is_lazy = origin == "computed" and is_view and self.catalog.reads_records(node)
                [(rows,)] = (
                    [("-",)] if is_lazy else self.connection.execute(f"select count(*) from {node.name}").fetchall()
                )
                trace.debug("%8.3f s %10s rows  %-11s %s", seconds, rows, origin, node.public_name)
        return count

    def _compress_if_grown(self) -> None:
        if self._megabytes_in_use() < self._compressed_mb + MAX_UNCOMPRESSED_MB:
            return
        # It is refused while a transaction is open. On a cursor of its own, that does not abort the transaction.
        with self._connection.cursor() as cursor, suppress(duckdb.TransactionException):
            cursor.execute("checkpoint")
        self._compressed_mb = self._megabytes_in_use()

    def create_empty(self, schema: str, node: Node, columns: str) -> None:
        self.connection.execute(f"create table {schema}.{node.name} ({columns})")
        trace.debug("%8.3f s %10s rows  %-11s %s", 0, 0, "no input", node.public_name)

    @contextmanager
    def explained(self, node: Node | None = None) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            lines = [line.strip() for line in str(error).partition("\n\nLINE")[0].splitlines() if line.strip()]
            text = " ".join(lines[:2])[:600].replace(self._url(""), self.lake.store.url(""))
            if isinstance(error, duckdb.InterruptException):
                raise KeyboardInterrupt from error
            if self._downloads and self._downloads.error:
                raise self._downloads.error from error
            if could_be_damage(error):
                self._look_for_damage(str(error))
            if node:
                raise UserError(f"{node.file or node.name}: {text}") from error
            if isinstance(error, duckdb.InvalidInputException):
                raise UserError(text.removeprefix("Invalid Input Error: ")) from error
            raise UserError(
                f"{text}\nSee the views with `kubelag query 'show tables'`, and columns with 'describe VIEW'."
            ) from error

    def _look_for_damage(self, message: str) -> None:
        named = [path for path in self._opened if path in message]
        set_aside_cut_files(self.lake, self._opened.keys() - set(named))
        if found := set_aside_damaged(self.lake, named) or set_aside_damaged(self.lake, self._opened):
            raise DamageFound(f"{self.lake.store.url(found[0])} is damaged or gone, and is now skipped. Try again.")
