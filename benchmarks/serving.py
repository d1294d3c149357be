"""The first page and the API, while a round runs."""

import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from analytics import building
from analytics.catalog import Catalog
from analytics.publishing_results import publish_results
from benchmarks.datasets import lake_of, linked_copy
from benchmarks.measuring import Figure, side_by_side
from benchmarks.querying import SELECT_ONE
from benchmarks.simulation import DAY
from benchmarks.traffic import FIRST_DAY
from ingest.lake.layout import Lake
from ingest.lake.writer import LakeWriter
from ingest.records.record import Recorder
from tests.lab.programs import eventually
from tests.lab.stack import Stack

CLUSTERS, DAYS = 50, 30
PATHS = ("/", "/api/v1/incidents", "/api/v1/clusters")


def pages(scratch: Path) -> Iterator[Figure]:
    source, names = lake_of(3, range(DAYS)), [f"bench-{number}" for number in range(CLUSTERS)]
    lake = Lake.create(str(scratch / "lake"))
    for name in names:
        for part in ("records", "receipts"):
            linked_copy(source / part / "cluster=bench", scratch / "lake" / part / f"cluster={name}")
    for batch in building.in_batches(lake.live_files(), names):
        publish_results(lake, Catalog(), batch, "schedule")
    # With a new record in each cluster and no cache, the round is as long as one can be.
    end = datetime.fromtimestamp(FIRST_DAY + DAYS * DAY - 1, UTC)
    LakeWriter(lake).write([Recorder(name).coverage("pods", "observed", end, end) for name in names])
    [bare] = side_by_side(SELECT_ONE, rounds=9)
    with Stack(scratch, is_quiet=True) as stack:
        server = stack.start("schedule")
        incidents = eventually(lambda: (answer := server.get(PATHS[1])).ok and answer.json())
        times: dict[str, list[float]] = {path: [] for path in PATHS}
        while len(times["/"]) < 200 and not server.metrics()["kubelag_evaluated_timestamp_seconds"]:
            for path in PATHS:
                started = time.perf_counter()
                server.get(path).raise_for_status()
                times[path].append(time.perf_counter() - started)
            time.sleep(0.2)
    for path, seconds in times.items():
        slow = statistics.quantiles(seconds, n=20)[-1]
        detail = (
            f"{slow:.3f} s against {bare.seconds:.2f} s; median {statistics.median(seconds):.3f} s,"
            f" slowest {max(seconds):.3f} s of {len(seconds)}; {len(incidents):,} incidents"
        )
        yield Figure(
            f"`{path}` during a round, p95, against bare DuckDB on an idle machine", slow / bare.seconds, "x", detail, 1
        )
