"""Reading saved files."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from analytics.text import clock_time, counted, listed, one_line
from ingest.errors import TransientError, UserError
from kubelag.options import DEFAULT_CLUSTER, CapturedAtOption, KafkaOptions, LakeOption, checked_cluster_name
from kubelag.printing import note

if TYPE_CHECKING:
    from ingest.files.record_builder import Summary
    from ingest.records.record import Sink

WHOLE_DUMP = "kubectl get events,pods,nodes,svc,ingress,deploy,pvc -A -o json | kubelag analyze -"

SkippedOption = Annotated[bool, Option(help="List every file in which something was skipped.")]

_CAPTURE_SOURCES = {
    "flag": "from --captured-at",
    "data": "the newest time in the data; if it was later, pass --captured-at, as waits and ages count from it",
    "file": "a guess from the file's date; pass --captured-at if you know better",
}


def import_(
    paths: Annotated[list[str], Argument(help="Files, folders or archives. - is stdin.")],
    kafka: KafkaOptions,
    lake: LakeOption = "./lake",
    cluster: Annotated[str, Option(help="The cluster's name in the lake.")] = DEFAULT_CLUSTER,
    captured_at: CapturedAtOption = None,
    list_skipped: SkippedOption = False,
) -> None:
    """Add saved files to the lake, or send them through Kafka."""
    if kafka.kafka:
        from contextlib import closing

        from ingest.kafka.producing import KafkaSink

        with closing(KafkaSink(kafka.broker())) as sink, _telling_what_was_kept(lambda: sink.acknowledged):
            summary = read_files(paths, cluster, sink, captured_at, list_skipped)
    else:
        from ingest.lake.layout import Lake
        from ingest.lake.writer import LakeWriter

        writer = LakeWriter(Lake.create(lake))
        with _telling_what_was_kept(lambda: writer.landed):
            summary = read_files(paths, cluster, writer, captured_at, list_skipped)
        note_rejected(summary, writer.rejected)
    print(describe_import(summary, list_skipped))


@contextmanager
def _telling_what_was_kept(kept: Callable[[], int]) -> Iterator[None]:
    def told() -> str:
        return f"{counted(kept(), 'record')} had been kept. Import the files again: no record lands twice."

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        note(f"Interrupted. {told()}")
        raise
    except UserError as error:
        if kept() or isinstance(error, TransientError):
            raise UserError(f"{error} {told()}") from error
        raise


def read_files(
    paths: list[str], cluster: str, sink: "Sink", captured_at: datetime | None, list_skipped: bool
) -> "Summary":
    from ingest.files.importer import import_files

    checked_cluster_name(cluster)
    # While this thread reads, the writing one would wait 5 ms for the interpreter after each call into pyarrow.
    sys.setswitchinterval(min(sys.getswitchinterval(), 0.0005))
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import DownloadColumn, Progress

        with Progress(
            *Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True), transient=True
        ) as bar:
            task = bar.add_task("Reading", total=None)
            summary = import_files(
                paths,
                cluster,
                sink,
                captured_at,
                lambda size, total: bar.update(task, advance=size, total=total or None),
            )
    else:
        summary = import_files(paths, cluster, sink, captured_at)
    if not summary.kinds:
        note(describe_import(summary, list_skipped))
        raise UserError(
            "Found nothing usable. Expected the output of `kubectl get` or `describe`, Events, logs, or a known error. "
            f"This gives the most: {WHOLE_DUMP}"
        )
    return summary


def note_rejected(summary: "Summary", count: int) -> None:
    from ingest.files.record_builder import Skipped

    if count:
        summary.skipped["record with a time or a number out of range"] = Skipped(count, ["see rejected_records"])


def describe_import(summary: "Summary", list_skipped: bool) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in summary.kinds.most_common())
    lines = [
        f"Read {counted(summary.kinds.total(), 'record')} from {counted(summary.files, 'file')}{kinds and ': '}{kinds}."
    ]
    if summary.captured_at and summary.captured_from:
        lines.append(
            f"Taken as saved at {clock_time(summary.captured_at)} ({_CAPTURE_SOURCES[summary.captured_from]})."
        )
    if summary.later_time:
        lines.append(f"But the data runs to {clock_time(summary.later_time)}. Check --captured-at and its time zone.")
    for reason, skipped in sorted(summary.skipped.items(), key=lambda entry: -entry[1].count):
        places = list(dict.fromkeys(skipped.places))
        if list_skipped:
            lines += [f"Skipped {skipped.count:,}: {reason}", *(f"  {place}" for place in places)]
        else:
            names = [place if len(place) <= 50 else f"…{place[-49:]}" for place in places]
            lines.append(f"Skipped {skipped.count:,}: {reason} ({listed(names, 1)})")
    return "\n".join(map(one_line, lines))
