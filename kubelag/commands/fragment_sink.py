"""Keeps a fragment's records out of the lake: loading pyarrow to write them would take a fifth of the answer's time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

from analytics.catalog import Catalog
from analytics.relations import values_sql
from analytics.session import Session
from analytics.small_lake import SmallLakeBuilder
from ingest.lake.layout import Lake
from ingest.records.record import Message

if TYPE_CHECKING:
    from ingest.lake.writer import LakeWriter

# A fragment has fewer, with the Coverage and ClockOffset records that are made for it.
MAX_HELD = 5_000
# Most pastes are about pods.
_MOST_ASKED = ("pod_errors", "usable_nodes")


class FragmentSink:
    """Meanwhile, DuckDB starts on another core."""

    def __init__(self, lake: Lake, catalog: Catalog) -> None:
        self._lake = lake
        self._held: list[Message] = []
        self._writer: LakeWriter | None = None
        self._session = ThreadPoolExecutor(1).submit(_start_session, lake, catalog)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.result().__exit__()

    @property
    def has_landed(self) -> bool:
        return self._writer is not None

    def write(self, messages: Sequence[Message]) -> None:
        self._held += messages
        if self.has_landed or len(self._held) > MAX_HELD:
            self.land()

    def land(self) -> "LakeWriter":
        from ingest.lake.writer import LakeWriter

        self._writer = self._writer or LakeWriter(self._lake)
        self._writer.write(self._held)
        self._held = []
        return self._writer

    def session(self) -> Session:
        session = self._session.result()
        session.builder.define_records(values_sql([message.value for message in self._held]))
        return session


def _start_session(lake: Lake, catalog: Catalog) -> Session:
    session = Session(lake, catalog, files={})
    session.builder = SmallLakeBuilder(session, [])
    session.define_macros(*(node.name for node in catalog.plan(_MOST_ASKED) if node.layer == "macros"))
    return session
