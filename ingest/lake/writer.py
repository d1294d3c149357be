"""Lands records as Parquet, and sets aside what is not a record."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from datetime import UTC, datetime
from typing import get_args

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ingest.lake import parquet
from ingest.lake.layout import Lake, Partition, is_cluster_name
from ingest.records.record import FORMAT, MAX_RECORD_BYTES, Message, Origin, Recorder
from ingest.records.schema import Shape, columns, shapes
from ingest.records.years import POSSIBLE_YEARS

log = logging.getLogger(__name__)
# Only the services log. An import tells of rejections in its summary.
log.addHandler(logging.NullHandler())

UNKNOWN_CLUSTER = "unknown"


def _parse_options(shape: Shape) -> pyarrow.json.ParseOptions:
    """A record names its kind inside `object`; a file has it as a column of its own, where readers can skip by it."""
    fields = [
        pa.field("cluster", pa.string()),
        *(field for field in parquet.SCHEMA if field.name not in ("kind", "object")),
        pa.field("object", pa.struct([pa.field("kind", pa.string()), *parquet.arrow_type(shape)])),
    ]
    return pyarrow.json.ParseOptions(explicit_schema=pa.schema(fields), unexpected_field_behavior="ignore")


_ANY_KIND = _parse_options(columns()["object"])
# Each absent field costs the parser time, so records are read kind by kind. Their file is then half the size, too.
_BY_KIND = {kind.encode(): _parse_options(shape) for kind, shape in shapes().items()}
_KIND = re.compile(rb'\{[^{]*"object":\{"kind":"(\w+)"')


class _Envelope(msgspec.Struct):
    format: int | None = None
    cluster: str | None = None


class LakeWriter:
    def __init__(self, lake: Lake, parsers: Executor | None = None) -> None:
        """`parsers` read the kinds side by side. That pays only if nothing else works while this writes."""
        self.lake, self._parsers = lake, parsers
        self.landed = 0
        self.rejected = 0

    def write(self, messages: Sequence[Message]) -> None:
        self.write_values([message.value for message in messages], lambda index: messages[index].key.decode())

    def write_values(self, values: Sequence[bytes], source_of: Callable[[int], str]) -> None:
        """`source_of` says where the value at an index came from, in case it is set aside."""
        if not values:
            return
        table = pa.concat_tables(self._parse_or_set_aside(values, 0, source_of))
        keys = pa.table({"cluster": table["cluster"], "day": pc.cast(table["observed_at"], pa.date32())})
        partitions = [Partition(**row) for row in keys.group_by(["cluster", "day"]).aggregate([]).to_pylist()]
        stored = table.select(parquet.SCHEMA.names)
        for partition in partitions:
            rows = stored
            if len(partitions) > 1:
                rows = stored.filter(
                    pc.and_(pc.equal(keys["cluster"], partition.cluster), pc.equal(keys["day"], partition.day))
                )
            self.lake.add(
                partition, parquet.encode(rows.schema, [rows], compression_level=1), len(rows), parquet.span_of(rows)
            )
        self.landed += len(table)

    def _parse_or_set_aside(
        self, values: Sequence[bytes], first_index: int, source_of: Callable[[int], str]
    ) -> Iterator[pa.Table]:
        try:
            yield _parse(values, self._parsers)
        except ValueError as error:
            if len(values) == 1:
                yield _parse([self._set_aside(values[0], source_of(first_index), str(error))])
            else:
                half = len(values) // 2
                yield from self._parse_or_set_aside(values[:half], first_index, source_of)
                yield from self._parse_or_set_aside(values[half:], first_index + half, source_of)

    def _set_aside(self, value: bytes, source: str, reason: str) -> bytes:
        try:
            envelope = msgspec.json.decode(value, type=_Envelope)
        except (ValueError, RecursionError):
            envelope = _Envelope()
        if envelope.format and envelope.format > FORMAT:
            reason = f"record format {envelope.format} is newer than {FORMAT}, which this kubelag reads: upgrade it"
        self.rejected += 1
        log.warning("set a record aside", extra={"source": source, "reason": reason[:200]})
        cluster = envelope.cluster if envelope.cluster and is_cluster_name(envelope.cluster) else UNKNOWN_CLUSTER
        return Recorder(cluster).rejected(source, reason, value, datetime.now(UTC)).value


def _parse(values: Sequence[bytes], parsers: Executor | None = None) -> pa.Table:
    if max(map(len, values)) > MAX_RECORD_BYTES:
        raise ValueError(f"record is over the limit of {MAX_RECORD_BYTES:,} bytes")
    if not all(values) or any(map(bytes.isspace, values)):
        raise ValueError("message is empty")
    by_kind = defaultdict(list)
    for value in values:
        by_kind[found[1] if (found := _KIND.match(value)) else b""].append(value)
    options = [_BY_KIND.get(kind, _ANY_KIND) for kind in by_kind]
    table = pa.concat_tables((parsers.map if parsers else map)(_read, by_kind.values(), options))
    if len(table) != len(values):
        raise ValueError("message does not hold exactly one JSON object")
    _check(table)
    return table


def _read(values: list[bytes], options: pyarrow.json.ParseOptions) -> pa.Table:
    text = b"\n".join(values)
    whole = pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
    table = pyarrow.json.read_json(pa.BufferReader(text), whole, options)
    # After each call into pyarrow this thread waits for the interpreter, so the other columns are not cast.
    subjects = table["object"]
    return (
        table.drop_columns("object")
        .append_column("kind", pc.struct_field(subjects, "kind"))
        .append_column("object", subjects.cast(parquet.SCHEMA.field("object").type))
    )


def _check(table: pa.Table) -> None:
    required = {name: table[name] for name in ("format", "cluster", "observed_at", "origin")}
    required["object.kind"] = table["kind"]
    required["object.metadata.name"] = pc.struct_field(table["object"], ["metadata", "name"])
    for name, column in required.items():
        if column.null_count:
            raise ValueError(f"record has no {name}")
    if pc.unique(table["format"]).to_pylist() != [FORMAT]:
        raise ValueError("record has an unknown format")
    if not set(pc.unique(table["origin"]).to_pylist()) <= set(get_args(Origin)):
        raise ValueError("record has an unknown origin")
    if not all(map(is_cluster_name, pc.unique(table["cluster"]).to_pylist())):
        raise ValueError("record's cluster name is empty, unprintable or too long")
    years = pc.min_max(pc.year(table["observed_at"].cast(pa.timestamp("us")))).as_py()
    if years["min"] not in POSSIBLE_YEARS or years["max"] not in POSSIBLE_YEARS:
        raise ValueError("record's observed_at is out of range")
