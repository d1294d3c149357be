"""The command that explains files, a paste or a cluster, without a lake."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from analytics.text import counted, listed
from ingest.errors import UserError
from kubelag.commands.importing import SkippedOption, describe_import, note_rejected, read_files
from kubelag.commands.reporting import deliver
from kubelag.options import (
    DEFAULT_CLUSTER,
    CapturedAtOption,
    ClusterOptions,
    ModelOptions,
    NamespaceOption,
    checked_cluster_name,
)
from kubelag.printing import note, note_freshness

if TYPE_CHECKING:
    from analytics.catalog import Catalog
    from analytics.report.gathering import Report
    from analytics.session import Session
    from ingest.files.record_builder import Summary
    from ingest.lake.layout import Lake
    from ingest.records.record import Sink
    from kubelag.commands.fragment_sink import FragmentSink

MAX_INCIDENTS_TOLD = 10


def analyze(
    source: ClusterOptions,
    models: ModelOptions,
    paths: Annotated[
        list[str] | None, Argument(help="Files, folders or archives; - is stdin. Default: the current cluster.")
    ] = None,
    captured_at: CapturedAtOption = None,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the HTML report.")] = Path("kubelag-report.html"),
    list_skipped: SkippedOption = False,
    namespace: NamespaceOption = None,
) -> None:
    """Explain saved files, or the current cluster, with no set-up."""
    import shlex
    import tempfile

    from ingest.lake.layout import Lake
    from kubelag.commands.fragment_sink import FragmentSink

    catalog = models.catalog()
    with tempfile.TemporaryDirectory(prefix="kubelag-") as folder:
        lake = Lake.create(folder)
        with FragmentSink(lake, catalog) as sink:
            from kubelag.commands.fragments import is_fragment

            if paths:
                cluster = source.cluster or DEFAULT_CLUSTER
                summary = read_files(paths, cluster, sink, captured_at, list_skipped)
                if is_fragment(summary) and not (namespace or sink.has_landed):
                    print(describe_import(summary, list_skipped))
                    return _tell_fragment(sink, summary, out)
                note_rejected(summary, sink.land().rejected)
                print(describe_import(summary, list_skipped))
            else:
                cluster = _read_cluster(source, sink.land())
        _tell_whole(lake, catalog, cluster, namespace, out)
    if paths and "-" not in paths:
        note(
            f"For `explain` and SQL, keep the data: kubelag import {shlex.join(paths) if len(paths) < 4 else 'PATH...'}"
        )
    return None


def _tell_fragment(sink: "FragmentSink", summary: "Summary", out: Path) -> None:
    from analytics.report.rendering import render_fragment
    from kubelag.commands.fragments import tell_fragment

    verdict, lines = tell_fragment(sink.session(), summary)
    print("\n".join(["", verdict, *lines, ""]))
    deliver(render_fragment(verdict, lines), out)


def _tell_whole(lake: "Lake", catalog: "Catalog", cluster: str, namespace: str | None, out: Path) -> None:
    from zoneinfo import ZoneInfo

    from analytics.explaining import tell_new_waits
    from analytics.report.gathering import gather_in, period_of_data
    from analytics.report.rendering import render
    from analytics.session import Session

    with Session(lake, catalog) as session:
        gathered = gather_in(session, cluster, period_of_data(session, ZoneInfo("UTC")), namespace)
        if namespace and not gathered["incidents"]:
            _check_namespace(session, namespace)
        print("\n".join(_tell(gathered, tell_new_waits(session, namespace))))
        note_freshness(session)
    deliver(render(gathered, "html"), out)


def _check_namespace(session: "Session", pattern: str) -> None:
    rows = session.rows(
        "select namespace, namespace glob $pattern as is_meant from stg_records where namespace <> ''"
        " group by all order by namespace",
        pattern=pattern,
    )
    if rows and not any(row["is_meant"] for row in rows):
        raise UserError(
            f"The data has no namespace {pattern}. It has {listed([row['namespace'] for row in rows], 20)}."
        )


def _tell(report: "Report", new_waits: Iterator[str]) -> Iterator[str]:
    from analytics.explaining import tell_incident, tell_unchecked, wrapped
    from analytics.report.wording import describe_suspect

    yield "\n" + wrapped(report["verdict"]["text"])
    for incident in report["incidents"][:MAX_INCIDENTS_TOLD]:
        yield ""
        yield from tell_incident(incident)
    if rest := report["incidents"][MAX_INCIDENTS_TOLD:]:
        yield f"\n{counted(len(rest), 'more incident')} in the report."
    for regression in report["regressions"][:MAX_INCIDENTS_TOLD]:
        yield "\n" + wrapped(regression["summary"], "Regression: ", "  ")
        yield from (wrapped(describe_suspect(suspect), "  Suspect:  ") for suspect in regression["suspects"])
    yield from new_waits
    if failures := report["brief_failures"]["failures"]:
        outcome = "made no incident so far" if report["newly_failing"] else "made no incident"
        yield f"\n{counted(failures, 'brief load balancer failure')} {outcome}."
    yield "\nRisks:" if report["risks"] else "\nNo risks found in this data."
    for risk, group in groupby(report["risks"], lambda row: row["risk"]):
        first, *others = group
        also = f" Likewise {listed([row['subject'] for row in others], 3)}." if others else ""
        yield wrapped(f"{risk}, {first['subject']}: {first['summary']}{also}", "  - ")
    yield from tell_unchecked(report["unchecked_reasons"])
    yield ""


def _read_cluster(source: ClusterOptions, sink: "Sink") -> str:
    from ingest.cluster.snapshot import take_snapshot
    from ingest.files.importer import batched

    api = source.connect()
    cluster = checked_cluster_name(source.cluster or api.name)
    note(f"Reading cluster {cluster} at {api.host}.")
    with batched(sink) as emit:
        for message in take_snapshot(api, cluster, source.controllers(), source.max_log_streams):
            emit(message)
    return cluster
