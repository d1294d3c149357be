"""Reads saved files, or another tool's messages, into records."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime

from ingest.files.cursor import Cursor
from ingest.files.formats import FileReader
from ingest.files.paste_reader import reader_for
from ingest.files.record_builder import Collector, Summary
from ingest.files.sources import SavedFile, Sources
from ingest.records.record import Message, Sink

BATCH_BYTES = 12 << 20

# Is told how many bytes were read, and how many there are.
Progress = Callable[[int, int], None]


@contextmanager
def batched(sink: Sink) -> Iterator[Callable[[Message], None]]:
    """Writes one batch while the next is gathered."""
    batch: list[Message] = []
    size = 0
    writing: Future[None] | None = None

    def flush() -> None:
        nonlocal batch, size, writing
        if writing:
            writing.result()
        writing = pool.submit(sink.write, batch) if batch else None
        batch, size = [], 0

    def emit(message: Message) -> None:
        nonlocal size
        batch.append(message)
        size += len(message.value)
        if size >= BATCH_BYTES:
            flush()

    with ThreadPoolExecutor(1) as pool:
        yield emit
        flush()
        if writing:
            writing.result()


def import_files(
    paths: list[str],
    cluster: str,
    sink: Sink,
    captured_at: datetime | None = None,
    progress: Progress = lambda *_: None,
) -> Summary:
    with batched(sink) as emit:
        collector = Collector(cluster, emit, captured_at)
        sources = Sources(paths, collector.skip)

        def read(file: SavedFile) -> None:
            collector.summary.files += 1
            reader_for(collector, file).read()

        sources.read(read, lambda size: progress(size, sources.total_bytes))
        return collector.finish()


def translate_exported(cluster: str, value: bytes, source: str, produced_at: datetime) -> list[bytes]:
    """Turns one message from an event exporter's topic into records."""
    messages: list[Message] = []
    collector = Collector(cluster, messages.append, produced_at)
    file = SavedFile(source.partition("/")[0], io.BufferedReader(io.BytesIO(value)), produced_at)
    reader = FileReader(collector, file, Cursor(file.stream))
    reader.read()
    collector.finish()
    if fault := reader.first_fault:
        hint = "" if value.lstrip().startswith((b"{", b"[")) else ". Set the exporter's encoding to JSON (otlp_json)"
        # Nothing has cut this message to the allow-list, so only its place in Kafka is kept.
        messages.append(collector.recorder.rejected(source, f"{fault}{hint}", None, produced_at))
    return [message.value for message in messages]
