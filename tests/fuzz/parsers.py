"""Fuzzes the parsers of files, logs, records, settings and flags, and the message rules. Arguments go to libFuzzer."""

import copy
import gzip
import io
import json
import os
import random
import sys
import tarfile
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

import atheris
import typer
import urllib3

with atheris.instrument_imports(include=["ingest", "analytics.settings", "analytics.mutes", "analytics.rules"]):
    from analytics.rules import read_rules
    from analytics.settings import load_settings
    from ingest.cluster.bursts import Dechunker
    from ingest.cluster.checkpoint import Checkpoint
    from ingest.cluster.clock import ClusterClock
    from ingest.cluster.controller_table import CONTROLLERS
    from ingest.cluster.kubeconfig import load_context
    from ingest.cluster.label_selectors import parse_selector
    from ingest.files.paste_reader import reader_for
    from ingest.files.record_builder import Collector
    from ingest.files.sources import SavedFile, Sources
    from ingest.lake.layout import Lake
    from ingest.lake.writer import LakeWriter
    from ingest.records.log_entries import EntryAssembler
    from ingest.records.log_formats import split_stamp
    from ingest.records.masking import mask
    from ingest.records.parts import Metadata
    from ingest.records.record import Recorder

from analytics.catalog import Catalog
from analytics.models import own_nodes
from analytics.schedule.state import StateFile
from analytics.schedule.webhook import Webhook
from analytics.session import Session
from analytics.sqltext import sources_in
from ingest.errors import UserError
from kubelag.options import parse_moment
from tests.ingest.files import test_objects, test_saved_logs, test_tables
from tests.ingest.records import test_masking
from tests.lab.programs import LAB, ROOT
from tests.lab.records import values

NOW = datetime(2026, 3, 1, tzinfo=UTC)
ODD_VALUES = [None, True, 0, -1, 1e300, 10**30, "", "x", "\ud800", "\0", [], [None], [[]], ["x"], [{}], {}, {"x": {}}]
ODD_VALUES += ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "1960-01-01T00:00:00Z", "2026-03-10T10:00:00"]
KUBECONFIG = b"""current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: "https://127.0.0.1:1", certificate-authority: ca}}]
users: [{name: a, user: {token: b, exec: {command: c, args: [d], env: [{name: e, value: f}]}}}]
"""
RULES = """
    select lb_error_class(lb_error_text($text)), lb_error_code($text), lb_named_node($text), lb_doubt($text),
        blockers_in($text), log_signal($text), quantity($text)
"""


class Nowhere(Lake):
    def add(self, *_):
        pass


@cache
def session():
    return Session(Lake.create(str(LAB / "fuzz" / "empty")), Catalog())


def as_file(data):
    collector = Collector("fuzz", lambda _: None)
    reader_for(collector, SavedFile("saved", io.BufferedReader(io.BytesIO(data)), NOW)).read()
    collector.finish()


def as_odd_values(data):
    """Byte changes seldom leave JSON whole, so this swaps values within a sound document."""
    choices = atheris.FuzzedDataProvider(data)
    document = json.loads(choices.PickValueInList(documents()))
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        if found := list(places(document)):
            parent, key = choices.PickValueInList(found)
            parent[key] = copy.deepcopy(choices.PickValueInList(ODD_VALUES))
    text = json.dumps(document).encode()
    (as_kafka_message if "format" in document else as_file)(text)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@cache
def documents():
    found = []
    for seed in seeds():
        with suppress(ValueError):
            found.append(json.dumps(json.loads(seed[1:])))
    return found


def as_followed_log(data):
    assembler = EntryAssembler(Metadata("pod"), "main")
    lines = data.decode(errors="replace").split("\n")
    for _, entry in [*(entry for line in lines for entry in assembler.feed(*split_stamp(line))), *assembler.flush()]:
        Recorder("fuzz").message(entry, NOW, "watch")


def as_kafka_message(data):
    writer = LakeWriter(Nowhere(None))
    writer.write_values([data], lambda _: "topic/0@0")
    assert writer.landed == 1


def as_event_message(data):
    session().rows(RULES, text=data.decode(errors="replace"))


def as_text_to_mask(data):
    text = data.decode(errors="replace")
    assert "Pl4nted" not in mask(f"password=Pl4nted {text}")[:16]
    for controller in CONTROLLERS:
        if controller.keeps:
            controller.keeps(text)


def as_flag(data):
    text = data.decode(errors="replace")
    ClusterClock().compare(text, 0)
    for parse in (parse_selector, parse_moment, lambda pair: load_settings(None, [pair]), Webhook):
        with suppress(UserError, typer.BadParameter):
            parse(text)


def as_chunked_body(data):
    with suppress(urllib3.exceptions.HTTPError):
        Dechunker().feed(data)


def saved_as(name, read):
    """Bad input may be refused, but only with a clear error."""
    folder = LAB / "fuzz" / name.replace("/", "-").replace(".", "-")

    def target(data):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        with suppress(UserError):
            read(folder)

    return target


def read_kubeconfig(folder):
    os.environ["KUBECONFIG"] = str(folder / "config")
    load_context(None)


def read_archive(folder):
    Sources([str(folder)], lambda *_: None).read(lambda file: file.stream.read(1 << 20), lambda _: None)


TARGETS = {
    b"F": as_file,
    b"J": as_odd_values,
    b"L": as_followed_log,
    b"K": as_kafka_message,
    b"M": as_event_message,
    b"T": as_text_to_mask,
    b"O": as_flag,
    b"B": as_chunked_body,
    b"S": saved_as("settings.toml", load_settings),
    b"R": saved_as("rules/lb_error_class.csv", lambda folder: read_rules(folder / "rules/lb_error_class.csv")),
    b"Q": saved_as("marts/own.sql", lambda folder: [sources_in(node.text) for node in own_nodes(folder)]),
    b"C": saved_as("config", read_kubeconfig),
    b"A": saved_as("archive", read_archive),
    b"N": saved_as("records/cluster=a/day=2026-03-01/1-a.replaces", lambda folder: Lake.open(str(folder)).partitions()),
    b"P": saved_as(".schedule.json", StateFile),
    b"W": saved_as("checkpoint.json", lambda folder: Checkpoint(folder / "checkpoint.json")),
}


def seeds():
    for forms in (test_objects.FORMS, test_saved_logs.FORMS, test_tables.TABLES):
        yield from (b"F" + text.encode() for text in forms.values())
    yield b"F" + json.dumps(test_objects.opentelemetry_export()).encode()
    yield from (b"F" + file.read_bytes() for file in sorted((ROOT / "tests/pastes/known").iterdir()))
    example = ROOT / "examples" / "late-node-manager"
    yield from (b"F" + line for line in (example / "watch.jsonl").read_bytes().splitlines()[::20])
    for file in example.glob("logs/*/*/logs.txt"):
        yield from (target + file.read_bytes()[-1500:] for target in (b"F", b"L"))
    yield b'L2026-03-10T12:00:00Z time="2026-03-10T13:00:00Z" level=error msg="a" password=b\n{"msg":"m"}'
    yield b"K" + values([1])[0]
    yield from (
        b"T" + form.replace("§", "Zq8xLp42").encode() for forms in test_masking.FORMS.values() for form in forms
    )
    for text in ("a in (b,c),!d", "2h", "2026-03-01T10:00+01:00", "retry_seconds=5", "https://a.example/hooks/b"):
        yield b"O" + text.encode()
    yield b"OSun, 01 Mar 2026 10:00:00 GMT"
    yield b"B3\r\nab\n\r\n0\r\n\r\n"
    yield b'S[thresholds]\nretry_seconds = 5\n[[mute]]\ncause = "throttled"\nculprit = "Node/*"\nuntil = 2026-03-01'
    yield b"R" + (ROOT / "sql/rules/lb_error_class.csv").read_bytes()[:600]
    yield b"Q" + (ROOT / "sql/marts/coverage.sql").read_bytes()
    yield b"C" + KUBECONFIG
    yield from (b"A" + archive for archive in archives())
    yield b'N{"successor": "2-1-b.compact.parquet", "files": ["1-1-a.parquet"]}'
    yield b"P" + (ROOT / "tests/formats/format-1/state/.schedule.json").read_bytes()
    yield b"W" + (ROOT / "tests/formats/format-1/state/checkpoint.json").read_bytes()
    yield from (b"M" + line for line in (ROOT / "tests/sql/messages/lb-errors.jsonl").read_bytes().splitlines()[::30])


def archives():
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(ROOT / ".ci/run", "a")
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", "text")
    return [tar.getvalue()[:2048], gzip.compress(tar.getvalue()), zipped.getvalue()]


def try_input(data):
    if target := TARGETS.get(data[:1]):
        target(data[1:])


if __name__ == "__main__":
    corpus = LAB / "fuzz" / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
        (corpus / f"choices-{number}").write_bytes(b"J" + random.Random(number).randbytes(12))
    limits = ["-timeout=10", "-max_len=8192", f"-artifact_prefix={corpus.parent}/"]
    atheris.Setup([sys.argv[0], *limits, *sys.argv[1:], str(corpus)], try_input)
    atheris.Fuzz()
