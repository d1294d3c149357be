"""Queries, reports and builds."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.datasets import KEPT_DAYS, KEPT_NODES, built_lake_of, kept, lake_of, linked_copy
from benchmarks.measuring import Figure, baseline, kubelag, run, side_by_side, time_ratio
from benchmarks.simulation import DAY
from benchmarks.traffic import FIRST_DAY, ClusterDay
from ingest.lake.layout import Lake
from ingest.lake.writer import LakeWriter
from tests.lab.programs import ROOT, Program, eventually, free_port, is_listening
from tests.lab.records import numbered
from tests.lab.stack import KUBELAG, Stack

SELECT_ONE = baseline("duckdb_only", "select 1")


def start_up(scratch: Path) -> Iterator[Figure]:
    def make(folder: Path) -> None:
        writer = LakeWriter(Lake.create(str(folder)))
        for number in range(3000):
            writer.write(numbered(range(20), at=datetime.fromtimestamp(FIRST_DAY + number * DAY / 100, UTC)))

    ours, theirs, helping = side_by_side(
        kubelag("query", "select 1", "--lake", kept("3000-files", make)), SELECT_ONE, kubelag("--help"), rounds=9
    )
    yield time_ratio("`query 'select 1'` on 3,000 files, against bare DuckDB", ours, theirs, 4)
    yield Figure("`kubelag --help`", helping.seconds, " s", "", 0.5)


def month(scratch: Path) -> Iterator[Figure]:
    for nodes in sorted({10, KEPT_NODES}):
        lake, build_seconds = built_lake_of(nodes)
        listing = kubelag("incidents", "--format=json", "--lake", lake)
        incidents = json.loads(run(listing).output)
        check_planted(incidents, [ClusterDay(nodes, day) for day in range(KEPT_DAYS)])
        shell = ["sh", "-c", f"echo 'select count(*) from incidents;' | {KUBELAG} shell --lake {lake}"]
        bare, *ours = side_by_side(
            SELECT_ONE, listing, kubelag("explain", incidents[0]["incident_id"], "--lake", lake), shell, rounds=9
        )
        if str(len(incidents)) not in ours[2].output:
            raise RuntimeError(f"The shell answered {ours[2].output}")
        for name, cost, target in zip(("incidents", "explain", "shell"), ours, (3, 3, 4), strict=True):
            yield time_ratio(f"`{name}` on 90 built days of {nodes} nodes, against bare DuckDB", cost, bare, target)
    sizes = (
        f"{sum(file.stat().st_size for file in lake.glob(f'{part}/**/*.parquet')) / KEPT_DAYS / 1e6:.1f} MB of {part}"
        for part in ("records", "cache", "results")
    )
    yield Figure(f"Building a day of {KEPT_NODES} nodes", build_seconds / KEPT_DAYS, " s", f"{', '.join(sizes)} a day")


def report(scratch: Path) -> Iterator[Figure]:
    large, small = (lake_of(nodes, is_bad=True) for nodes in (5000, 500))
    rows = sum(file.rows for day in Lake.open(str(large)).live_files().values() for file in day)
    ours, theirs, tenth = side_by_side(
        kubelag("report", "--lake", large),
        baseline("duckdb_only", f"select max(hash(columns(*))) from '{large}/records/*/*/*.parquet'"),
        kubelag("report", "--lake", small),
        rounds=3,
    )
    found = run(kubelag("incidents", "--format=json", "--lake", large))
    check_planted(json.loads(found.output), [ClusterDay(5000, is_bad=True)])
    yield time_ratio("A day's report, cold, against reading every column", ours, theirs, 10, f"{rows:,} records")
    yield Figure("Its memory", ours.megabytes, " MB", f"{tenth.megabytes:.0f} MB at a tenth of the input", 2000)
    yield time_ratio("That report, against a cluster a tenth the size", ours, tenth, 12)


def fleet(scratch: Path) -> Iterator[Figure]:
    source, costs = lake_of(50, clusters=50), []
    dask, port = Path(sys.executable).with_name("dask"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with Stack(scratch, is_quiet=True) as stack:
        stack.services.append(Program([dask, "scheduler", f"--port={port}", *local], scratch / "scheduler.log"))
        eventually(lambda: is_listening(port))
        for number in (1, 2):
            worker = Program([dask, "worker", address, "--nthreads=1", "--no-nanny", *local], scratch / f"{number}.log")
            stack.services.append(worker)
            eventually(lambda worker=worker: "Registered to" in worker.output)
            lake = linked_copy(source, scratch / f"lake{number}")
            costs.append(run(kubelag("build", "--dask", address, "--lake", lake)))
    detail = f"{costs[1].seconds:.0f} s against {costs[0].seconds:.0f} s, 50 nodes each"
    yield Figure("Build of 50 clusters, two Dask workers against one", costs[0].seconds / costs[1].seconds, "x", detail)
    whole = run(kubelag("report", "--lake", lake))
    yield Figure("The fleet report of that day", whole.seconds, " s", f"in {whole.megabytes:.0f} MB")


def paste(scratch: Path) -> Iterator[Figure]:
    known = ROOT / "tests/pastes/known"
    rows = "".join(f"web-7c9d5b6f48-{number:05}   1/1   Running   0   9d\n" for number in range(200))
    text = "".join(
        (known / f"{name}.txt").read_text() for name in ("describe-crashing-pod", "ticket-with-fences", "young-pod")
    )
    (file := scratch / "paste.txt").write_text("\n".join(f"{text}$ kubectl get pods -n web\n{rows}".split("\n")[:200]))
    ours, theirs = side_by_side(kubelag("analyze", file, "--out", scratch / "answer.html"), SELECT_ONE, rounds=7)
    if "image_pull_failed" not in ours.output or "container_failing" not in ours.output:
        raise RuntimeError(f"It answered {ours.output}")
    yield time_ratio("`analyze` of a 200-line paste, against bare DuckDB", ours, theirs, 6)


def check_planted(incidents: list[dict], days: list[ClusterDay]) -> None:
    """A quick wrong answer is no result."""
    planted = Counter(incident for day in days for incident in day.planted)
    unnamed = {cause for cause, culprit in planted if culprit is None}
    found = Counter((row["cause"], None if row["cause"] in unnamed else row["culprit"]) for row in incidents)
    if found != planted:
        raise RuntimeError(f"Missed {dict(planted - found)}, and invented {dict(found - planted)}.")
