"""Turns generated traffic into recordings and lakes, and keeps them between runs."""

import hashlib
import inspect
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from analytics.catalog import Catalog, digest
from benchmarks.measuring import kubelag, run
from benchmarks.shapes import micro_stamp
from benchmarks.simulation import Item
from benchmarks.traffic import ClusterDay
from ingest.files.importer import batched
from ingest.lake import compaction, parquet
from ingest.lake.layout import Lake
from ingest.lake.maintenance import Retention, maintain
from ingest.lake.writer import LakeWriter
from ingest.records.kinds import KINDS
from ingest.records.log_entries import EntryAssembler
from ingest.records.parts import Metadata, decode_pairs
from ingest.records.record import Listing, Message, Recorder
from tests.lab.programs import LAB


def _version() -> str:
    """Changes with the traffic, and with how the lake stores it."""
    sample = "".join(item.text for item in ClusterDay(3, is_bad=True).items())
    code = inspect.getsource(parquet) + inspect.getsource(compaction)
    return hashlib.sha256(f"{sample}{parquet.SCHEMA}{code}".encode()).hexdigest()[:8]


KEPT_DAYS = 90
KEPT_NODES = int(os.environ.get("KUBELAG_BENCH_NODES", 200))
FOLDER = LAB / "benchmarks" / _version()
_DECODERS = {name: msgspec.json.Decoder(kind.type, dec_hook=decode_pairs).decode for name, kind in KINDS.items()}
_SOURCES = [
    *(kind.source for kind in KINDS.values() if "." not in kind.group),
    "ingresses",
    "leases",
    "endpointslices",
    "logs",
]


def kind_of(item: Item) -> str:
    return "Log" if item.type == "LOG" else item.text[9 : item.text.index('"', 9)]


def notification(item: Item) -> str:
    return f'{{"type":"{item.type.replace("LISTED", "ADDED")}","object":{item.text}}}\n'


def kept(name: str, make: Callable[[Path], Any]) -> Path:
    """Makes a folder once for each version of the generator and of the lake's code."""
    folder = FOLDER / name
    if not (folder / ".done").exists():
        for stale in FOLDER.parent.glob("*"):
            if stale != FOLDER:
                shutil.rmtree(stale)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        (folder / ".done").touch()
    return folder


def steady(nodes: int, count: int) -> Iterator[Item]:
    """Traffic from the second hour on, when Events have begun to expire."""
    day = ClusterDay(nodes)
    items = (item for item in day.items() if item.at > day.start + 3600)
    return (item for item, _ in zip(items, range(count), strict=False))


def write_recording(file: Path, items: Iterable[Item]) -> None:
    with file.open("w") as stream:
        stream.writelines(
            f'{{"observed_at":"{micro_stamp(item.at)}",{notification(item)[1:]}' for item in items if item.type != "LOG"
        )


def as_messages(items: Iterable[Item], cluster: str) -> Iterator[Message]:
    """What a watcher would send of this traffic."""
    recorder, log = Recorder(cluster), EntryAssembler(Metadata("controller-manager-0", "kube-system"), "main")
    listed: Counter[str] = Counter()
    beat_at = at = None
    for item in items:
        at = datetime.fromtimestamp(item.at, UTC)
        beat_at = beat_at or at
        if item.type == "LISTED":
            listed[kind_of(item)] += 1
        elif listed or (at - beat_at).total_seconds() >= 30:
            yield from (
                recorder.message(Listing(Metadata(kind), count=count), beat_at, "restated")
                for kind, count in listed.items()
            )
            yield from _heartbeats(recorder, beat_at.timestamp() - bool(listed) * 15, at)
            listed, beat_at = Counter(), at
        if item.type == "LOG":
            yield from (
                recorder.message(entry, logged_at or at, "watch") for logged_at, entry in log.feed(at, item.text)
            )
        else:
            subject = _DECODERS[kind_of(item)](item.text)
            yield recorder.message(
                subject, at, "restated" if item.type == "LISTED" else "watch", item.type == "DELETED"
            )
    if beat_at and at:
        yield from _heartbeats(recorder, beat_at.timestamp(), at)


def _heartbeats(recorder: Recorder, since: float, until: datetime) -> Iterator[Message]:
    for source in _SOURCES:
        yield recorder.coverage(source, "observed", datetime.fromtimestamp(since, UTC), until)


def land_items(folder: Path, items: Iterable[Item], cluster: str = "bench") -> None:
    with batched(LakeWriter(Lake.create(str(folder)))) as emit:
        for message in as_messages(items, cluster):
            emit(message)


def _land_day(folder: Path, cluster: str, nodes: int, day: int, seed: int, is_bad: bool) -> None:
    land_items(folder, ClusterDay(nodes, day, seed, is_bad).items(), cluster)


def compact(folder: Path) -> None:
    maintain(Lake.open(str(folder)), Retention(), idle_ms=0)
    for files in Lake.open(str(folder)).partitions().values():
        for path in [*(file.path for file in files.retired), *(note.path for note in files.replacements)]:
            for name in [*files.receipts.get(path, ()), path]:
                (folder / name).unlink()


def lake_of(nodes: int, days: Iterable[int] = (0,), clusters: int = 1, is_bad: bool = False) -> Path:
    days = list(days)

    def make(folder: Path) -> None:
        with ProcessPoolExecutor(2) as pool:
            names = ["bench"] if clusters == 1 else [f"bench-{number}" for number in range(clusters)]
            jobs = [
                pool.submit(_land_day, folder, name, nodes, day, seed, is_bad)
                for seed, name in enumerate(names, 1)
                for day in days
            ]
            for job in jobs:
                job.result()
        compact(folder)

    return kept(f"lake-{clusters}x{nodes}-days{days[0]}-{days[-1]}{'-bad' * is_bad}", make)


def built_lake_of(nodes: int) -> tuple[Path, float]:
    """The kept days, and the seconds that `kubelag build` took on them."""

    def make(folder: Path) -> None:
        for stale in set(FOLDER.glob(f"built-{nodes}-*")) - {folder}:
            shutil.rmtree(stale)
        lake = linked_copy(lake_of(nodes, range(KEPT_DAYS)), folder / "lake")
        (folder / "seconds").write_text(str(run(kubelag("build", "--lake", lake)).seconds))

    catalog = Catalog()
    folder = kept(f"built-{nodes}-{digest(catalog.fingerprint(node.name) for node in catalog.stored_models)}", make)
    return folder / "lake", float((folder / "seconds").read_text())


def linked_copy(lake: Path, target: Path) -> Path:
    return shutil.copytree(lake, target, copy_function=lambda source, name: Path(name).hardlink_to(source))
