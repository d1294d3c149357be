"""The long-running commands."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from typer import Option

from ingest.errors import UserError
from kubelag.options import (
    DEFAULT_CLUSTER,
    ClusterOptions,
    KafkaOptions,
    LakeOption,
    ModelOptions,
    ReadOptions,
    RetentionOptions,
    TimezoneOption,
    checked_cluster_name,
)

if TYPE_CHECKING:
    from analytics.live.evaluator import Evaluator
    from analytics.schedule.scheduler import Scheduler
    from ingest.cluster.api import ClusterApi
    from ingest.cluster.checkpoint import Checkpoint
    from ingest.cluster.spool import Spool
    from ingest.cluster.supervisor import Watcher
    from ingest.lake.layout import Lake
    from ingest.records.record import Sink
    from kubelag.service.endpoints import Part
    from kubelag.service.process import Process

log = logging.getLogger(__name__)

WATCH_PORT, LAND_PORT, REPORTS_PORT = 9461, 9462, 9463
MAINTENANCE_SECONDS = 60
# At the start only. Once it has logged in, a watcher tries for ever.
LOGIN_ATTEMPTS = 4

ListenOption = Annotated[
    str | None,
    Option(
        metavar="HOST:PORT",
        help="Where to serve health, metrics and pages. Default: 127.0.0.1, port 9461 (watch), 9462 (land) or 9463.",
    ),
]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
GroupOption = Annotated[str, Option(help="The consumer group. Members share the work, and must share the lake.")]


@dataclass
class StateOptions:
    state_dir: Annotated[Path, Option(metavar="DIR", help="Where the watcher keeps its position and its spool.")] = (
        Path("state")
    )
    spool_mb: Annotated[
        float, Option(min=0, help="How much to keep on disk, compressed, while Kafka or the lake is away.")
    ] = 512

    def open(self, cluster: str, destination: str) -> tuple["Checkpoint", "Spool"]:
        from ingest.cluster.checkpoint import Checkpoint
        from ingest.cluster.spool import Spool, holds_records
        from ingest.records.record import Recorder

        # A position vouches only for what one destination has been sent of one cluster.
        key = hashlib.sha256(f"{cluster}\0{destination}".encode()).hexdigest()[:16]
        checkpoint = Checkpoint(self.state_dir / f"checkpoint-{key}.json")
        of_cluster = f"spool-{hashlib.sha256(cluster.encode()).hexdigest()[:8]}"
        spool = self.state_dir / f"{of_cluster}-{key}.sqlite"
        for other in self.state_dir.glob(f"{of_cluster}-*.sqlite"):
            if other != spool and holds_records(other):
                log.warning(
                    "records wait for another destination, and are sent once the watcher runs with that one again",
                    extra={"spool": other},
                )
        return checkpoint, Spool(spool, int(self.spool_mb * 1e6), Recorder(cluster))


@dataclass
class SiteOptions:
    reports: Annotated[Path, Option(metavar="DIR", help="The written reports. They are also served.")] = Path("reports")
    timezone: TimezoneOption = "UTC"
    reports_url: Annotated[
        str | None, Option(metavar="URL", help="Where readers find the pages, for links in posts and alerts.")
    ] = None
    password: Annotated[
        str | None, Option(help="Guard the pages and the API. Prefer the variable, which `ps` does not show.")
    ] = None

    def server(
        self,
        process: "Process",
        listen: str | None,
        evaluator: "Evaluator",
        parts: Sequence["Part"] = (),
        scheduler: "Scheduler | None" = None,
    ) -> list[Callable[[], None]]:
        """The job that serves the pages, unless the default port is taken."""
        from analytics.report.period import find_zone
        from analytics.schedule.state import read_state
        from kubelag.service.endpoints import Health, open_listener
        from kubelag.service.metrics import EvaluatorPart
        from kubelag.web import app
        from kubelag.web.site import Site

        state = (lambda: scheduler.state) if scheduler else partial(read_state, self.reports)
        site = Site(evaluator, self.reports, find_zone(self.timezone), state)
        if not (listener := open_listener(listen, REPORTS_PORT)):
            return []
        url = self.reports_url or f"http://127.0.0.1:{listener.getsockname()[1]}"
        log.info("serving the pages", extra={"url": url})
        health = Health([*parts, EvaluatorPart(evaluator, url, scheduler.poster if scheduler else None)])
        return [partial(app.serve, app.make_app(site, health, self.password), listener, process.stop)]


@dataclass
class ScheduleOptions(SiteOptions):
    at: Annotated[str, Option(metavar="HH:MM", help="When to write the report of the day before.")] = "06:00"
    weekly: Annotated[
        Weekday | None, Option(case_sensitive=False, help="On this day, also report on the seven days before it.")
    ] = None
    webhook: Annotated[str | None, Option(metavar="URL", help="An incoming webhook for incidents and summaries.")] = (
        None
    )
    webhook_format: Annotated[
        str | None,
        Option(metavar="NAME", help="slack, mattermost, discord or teams. Default: as the URL suggests, or slack."),
    ] = None

    def scheduler(self, lake: "Lake", models: ModelOptions, cluster: str | None) -> "Scheduler":
        from analytics.report.period import find_zone
        from analytics.schedule.publishing import Timetable
        from analytics.schedule.scheduler import Scheduler
        from analytics.schedule.webhook import Webhook

        try:
            at = time(*map(int, self.at.split(":", 1)))  # type: ignore[arg-type]
        except ValueError as error:
            raise UserError(f"--at {self.at} is not a time of day. Write it as 06:00.") from error
        webhook = Webhook(self.webhook, self.webhook_format) if self.webhook else None
        return Scheduler(
            lake,
            models.catalog(),
            cluster,
            self.reports,
            Timetable(at, find_zone(self.timezone), get_args(Weekday).index(self.weekly) if self.weekly else None),
            webhook,
            self.reports_url,
        )


def watch(kafka: KafkaOptions, source: ClusterOptions, state: StateOptions, listen: ListenOption = None) -> None:
    """Stream Events, object changes and controller logs into Kafka."""
    from ingest.kafka.producing import KafkaSink
    from kubelag.service.metrics import WatcherPart
    from kubelag.service.process import Process

    process, broker, api = Process(), kafka.broker(), source.connect(LOGIN_ATTEMPTS)
    cluster = checked_cluster_name(source.cluster or api.name)
    checkpoint, spool = state.open(cluster, f"{broker.servers}/{broker.topic}")
    # A broker that has worked before is away. One that never has is more likely mistyped.
    with closing(KafkaSink(broker, may_be_away=bool(checkpoint.positions))) as sink:
        watcher = _watcher(api, cluster, source, sink, checkpoint, spool)
        _serve_health(process, listen, WATCH_PORT, [WatcherPart(watcher, cluster)])
        process.run(partial(watcher.run, process.stop, process.spawn, 0.5))


def land(
    kafka: KafkaOptions,
    retention: RetentionOptions,
    lake: LakeOption = "./lake",
    group: GroupOption = "kubelag",
    exporter: Annotated[
        bool,
        Option(help="The topic holds another tool's events: kubernetes-event-exporter's, or OpenTelemetry's as JSON."),
    ] = False,
    cluster: Annotated[str, Option(help="With --exporter, the cluster's name in the lake.")] = DEFAULT_CLUSTER,
    listen: ListenOption = None,
) -> None:
    """Write records from Kafka to the lake. Also compacts and expires it."""
    from concurrent.futures import ThreadPoolExecutor

    from ingest.files.importer import translate_exported
    from ingest.kafka import landing
    from ingest.kafka.connection import Connection
    from ingest.lake.layout import Lake
    from ingest.lake.writer import LakeWriter
    from kubelag.service.metrics import ConsumerPart, WriterPart
    from kubelag.service.process import Process

    process, broker = Process(), kafka.broker()
    writer, status = LakeWriter(Lake.create(lake), ThreadPoolExecutor(2)), landing.LandingStatus()
    with closing(Connection(broker)) as connection:
        connection.ensure_topic(may_create=not exporter)
    translate = partial(translate_exported, checked_cluster_name(cluster)) if exporter else None
    _serve_health(process, listen, LAND_PORT, [WriterPart(writer), ConsumerPart(status)])
    process.run(
        partial(landing.land, broker, group, writer, status, process.stop, translate),
        # The group gives partition 0 to one member, which elects a maintainer even where there are no file locks.
        partial(_maintain, process, writer.lake, retention, lambda: 0 in status.lag),
    )


def run(
    source: ClusterOptions,
    schedule_options: ScheduleOptions,
    models: ModelOptions,
    retention: RetentionOptions,
    state: StateOptions,
    lake: LakeOption = "./lake",
    listen: ListenOption = None,
) -> None:
    """Watch, land and report in one process, with no broker."""
    from ingest.lake.layout import Lake
    from ingest.lake.writer import LakeWriter
    from kubelag.service.metrics import WatcherPart, WriterPart
    from kubelag.service.process import Process

    process, api = Process(), source.connect(LOGIN_ATTEMPTS)
    writer = LakeWriter(Lake.create(lake))
    cluster = checked_cluster_name(source.cluster or api.name)
    watcher = _watcher(api, cluster, source, writer, *state.open(cluster, writer.lake.store.location))
    scheduler = schedule_options.scheduler(writer.lake, models, cluster)
    parts: list[Part] = [WatcherPart(watcher, cluster), WriterPart(writer)]
    process.run(
        *schedule_options.server(process, listen, scheduler, parts, scheduler),
        partial(watcher.run, process.stop, process.spawn, 3),
        *(partial(loop, process.stop) for loop in scheduler.loops()),
        partial(_maintain, process, writer.lake, retention, lambda: True),
    )


def schedule(reading: ReadOptions, schedule_options: ScheduleOptions, listen: ListenOption = None) -> None:
    """Write each day's report when due. Also announces incidents as they open and recover."""
    from ingest.lake.layout import Lake
    from kubelag.service.process import Process

    process = Process()
    scheduler = schedule_options.scheduler(Lake.open(reading.lake), reading, reading.cluster)
    server = schedule_options.server(process, listen, scheduler, scheduler=scheduler)
    process.run(*server, *(partial(loop, process.stop) for loop in scheduler.loops()))


def serve(reading: ReadOptions, site: SiteOptions, listen: ListenOption = None) -> None:
    """Serve a lake's pages, API and metrics. Posts nothing, and writes no reports."""
    from analytics.live.evaluator import Evaluator
    from kubelag.service.process import Process

    process = Process()
    with reading.session() as session:
        evaluator = Evaluator(session.lake, session.catalog, reading.cluster)
    server = site.server(process, listen or f"127.0.0.1:{REPORTS_PORT}", evaluator)
    process.run(*server, *(partial(loop, process.stop) for loop in evaluator.loops()))


def _watcher(
    api: "ClusterApi", cluster: str, source: ClusterOptions, sink: "Sink", checkpoint: "Checkpoint", spool: "Spool"
) -> "Watcher":
    from ingest.cluster.shipping import Shipper
    from ingest.cluster.supervisor import Watcher

    return Watcher(api, cluster, Shipper(sink, spool), checkpoint, source.controllers(), source.max_log_streams)


def _serve_health(process: "Process", listen: str | None, default_port: int, parts: list["Part"]) -> None:
    from kubelag.service.endpoints import Health, open_listener, serve_health

    if listener := open_listener(listen, default_port):
        process.spawn(partial(serve_health, Health(parts), listener))


def _maintain(process: "Process", lake: "Lake", retention: RetentionOptions, is_maintainer: Callable[[], bool]) -> None:
    from ingest.lake.maintenance import maintain

    while not process.stop.wait(MAINTENANCE_SECONDS):
        try:
            if is_maintainer():
                maintain(lake, retention.retention(), should_stop=process.stop.is_set)
        except UserError as error:
            log.error("could not compact or expire", extra={"error": str(error)})
