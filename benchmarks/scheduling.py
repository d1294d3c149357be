"""The scheduler's round, and how soon it posts."""

import json
import resource
import shutil
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from analytics import building
from analytics.catalog import Catalog
from analytics.publishing_results import publish_results
from benchmarks.datasets import KEPT_DAYS, KEPT_NODES, built_lake_of, kept, lake_of, linked_copy
from benchmarks.measuring import Cost, Figure, kubelag, run, side_by_side, time_ratio
from benchmarks.querying import check_planted
from benchmarks.traffic import ClusterDay
from ingest.lake.layout import Lake
from tests import objects
from tests.lab.broker import Kafka
from tests.lab.control_plane import ControlPlane
from tests.lab.programs import ROOT, eventually
from tests.lab.released import released_environment
from tests.lab.stack import KUBELAG, Stack
from tests.scenario import HOUR, Scenario

ONE_ROUND = [KUBELAG.with_name("python"), ROOT / "benchmarks/baselines/one_round.py"]


def late_round(scratch: Path) -> Iterator[Figure]:
    lake = linked_copy(lake_of(5000, is_bad=True), scratch / "lake")
    slicing = _store_all_but_the_newest_file(lake)
    released = ["env", *(f"{name}={value}" for name, value in released_environment().items())]
    # The released commit takes minutes, so it runs once.
    [ours], theirs = side_by_side([*ONE_ROUND, lake], rounds=3), run([*released, *ONE_ROUND, lake])
    check_planted(json.loads(ours.output), [ClusterDay(5000, is_bad=True)])
    stage = "A round late in a 5,000-node day, against the released commit"
    yield time_ratio(stage, ours, theirs, round(1 / 6, 3), f"in {ours.megabytes:.0f} MB")
    yield Figure("Reducing that day's slices, over the day", slicing, " s", "")
    started = time.perf_counter()
    publish_results(Lake.open(str(lake)), Catalog(), Lake.open(str(lake)).live_files(), "schedule")
    yield Figure("Publishing its results for the first time", time.perf_counter() - started, " s", "")


def history(scratch: Path) -> Iterator[Figure]:
    month, days = (linked_copy(built_lake_of(KEPT_NODES)[0], scratch / name) for name in ("month", "days"))
    for folder in (*sorted(days.glob("records/*/*"))[:-2], days / "cache", max(month.glob("cache/*/day=*"))):
        shutil.rmtree(folder)
    for lake in (month, days):
        shutil.rmtree(lake / "results")
        _store_all_but_the_newest_file(lake)
    long, short = side_by_side([*ONE_ROUND, month], [*ONE_ROUND, days], rounds=7)
    check_planted(json.loads(long.output), [ClusterDay(KEPT_NODES, day) for day in range(KEPT_DAYS)])
    yield time_ratio("A round with 90 days in the lake, against 2", long, short, 1.2, f"{KEPT_NODES} nodes")
    for lake in (month, days):
        shutil.rmtree(max(lake.glob("cache/*/day=*")))
    long, short = side_by_side(*(kubelag("report", "--lake", lake) for lake in (month, days)))
    yield time_ratio("A cold day's report with 90 days in the lake, against 2", long, short, 1.2, f"{KEPT_NODES} nodes")


def stuck_nodes(scratch: Path) -> Iterator[Figure]:
    def cost(nodes: int) -> Cost:
        lake = kept(f"stuck-{nodes}", lambda folder: _write_stuck_nodes(folder, nodes))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = run(kubelag("incidents", "--format=json", "--lake", lake))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        [incident] = json.loads(done.output)
        if len([name for name in incident["affected"] if name.startswith("Node/")]) != nodes:
            raise RuntimeError(f"The incident lacks some of the {nodes} nodes.")
        return done._replace(seconds=after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    many, few = (sorted(cost(nodes) for _ in range(3))[1] for nodes in (4000, 400))
    yield time_ratio("CPU for 4,000 nodes behind a dead cloud controller, against 400", many, few, 5, "one incident")
    yield Figure("Its memory", many.megabytes, " MB", "", 600)


def post(scratch: Path) -> Iterator[Figure]:
    overdue_seconds, delays = 20, []
    with ControlPlane(scratch) as plane, Kafka(scratch, java_flags=()) as kafka, Stack(scratch, is_quiet=True) as stack:
        plane.kubeconfig(stack.kubeconfig)
        plane.start_controllers()
        plane.create(objects.node("of-another-pool", datetime.now(UTC)))
        stack.start("watch", "--kafka", kafka.address).observing()
        stack.start("land", "--kafka", kafka.address).ready()
        scheduler = stack.start("schedule", f"--set=pod_pending_seconds={overdue_seconds}").ready()
        for number in range(5):
            pool = {objects.POOL_LABEL: f"pool-{number}"}
            pod = plane.create(objects.pod(f"probe-{number}", namespace="default", nodeSelector=pool))
            eventually(lambda: f"(NodePool/pool-{number})" in scheduler.output, 120, pause=0.1)  # noqa: B023
            created_at = datetime.fromisoformat(pod["metadata"]["creationTimestamp"]).timestamp()
            delays.append(time.time() - created_at - overdue_seconds)
    detail = f"the slowest of {len(delays)}; the quickest {min(delays):.0f} s"
    yield Figure("From a pod becoming overdue on a real API server, to its post", max(delays), " s", detail, 45)


def _store_all_but_the_newest_file(folder: Path) -> float:
    """As the scheduler would have by then. Returns the seconds that the slices took."""
    lake, catalog = Lake.open(str(folder)), Catalog()
    files = lake.live_files()
    today = max(files)
    files[today] = files[today][:-1]
    started = time.perf_counter()
    building.run_here(building.slice_jobs(lake, catalog, files, lambda partition: partition != today))
    seconds = time.perf_counter() - started
    building.run_here(building.history_jobs(lake, catalog, files, lambda _: True))
    return seconds


def _write_stuck_nodes(folder: Path, nodes: int) -> None:
    """They join within ten minutes, and 100 Services fail on them for an hour."""
    given = Scenario(folder)
    given.until = HOUR
    for number in range(nodes):
        given.join(f"stuck-{number}", number * 600 // nodes, cloud_init=None)
    for number in range(100):
        given.failures(1 + number % 5, HOUR, objects.NO_ADDRESS_ERROR, f"Service/shop/web-{number}")
    given.write()
