"""Keeps a fragment's records out of the lake: loading pyarrow to write them would take a fifth of the answer's time."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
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
# Most pastes are about pods, so the macros of these models are made beforehand.
_MOST_ASKED = (
    *("stg_records", "stg_pods", "daily_pods", "notable_pod_records", "pod_placements", "scheduling_waits"),
    *("pod_error_reports", "pod_errors", "pods_unschedulable", "muted_incidents"),
)


class FragmentSink:
    """Meanwhile, DuckDB starts on another core."""

    def __init__(self, lake: Lake, catalog: Catalog) -> None:
        self._lake = lake
        self._held: list[Message] = []
        self._writer: LakeWriter | None = None
        # A thread that returns from DuckDB would otherwise wait 5 ms for the interpreter, after each statement.
        self._switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(0.0002)
        aside = ThreadPoolExecutor(1)
        self._session = aside.submit(_start_session, lake, catalog)
        names = {name for model in _MOST_ASKED for name in catalog.references(catalog.nodes[model])}
        macros = [name for name in names if catalog.nodes[name].layer == "macros"]
        self._macros = aside.submit(lambda: self._session.result().define_macros(*macros))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        sys.setswitchinterval(self._switch_interval)
        wait([self._macros])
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
        select, session = values_sql([message.value for message in self._held]), self._session.result()
        self._macros.result()
        session.builder.define_records(select)
        return session


def _start_session(lake: Lake, catalog: Catalog) -> Session:
    session = Session(lake, catalog, files={}, threads=1)
    # On so few rows, finding a better plan takes longer than running the first.
    session.connection.execute("set global enable_optimizer = false")
    session.builder = SmallLakeBuilder(session, [])
    return session
