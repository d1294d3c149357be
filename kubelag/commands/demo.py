"""Shows kubelag on the recording that it ships with."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from ingest.errors import UserError
from kubelag.commands.analyzing import analyze
from kubelag.commands.importing import import_
from kubelag.commands.reporting import report
from kubelag.options import ClusterOptions, KafkaOptions, LakeOption, ModelOptions, ReadOptions
from kubelag.printing import note

_PACKAGED = Path(__file__).parent.parent / "example"
RECORDING = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "examples" / "late-node-manager"
CLUSTER = "demo"
LANDING_SECONDS = 120


def demo(
    kafka: KafkaOptions,
    lake: LakeOption = "./lake",
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the HTML report.")] = Path("kubelag-report.html"),
) -> None:
    """Explain a bundled recording. With --kafka, send it through the broker and a running `land`."""
    if not kafka.kafka:
        return analyze(ClusterOptions(CLUSTER), ModelOptions(), [str(RECORDING)], out=out)
    from ingest.lake.layout import Lake, now_ms

    sent_ms = now_ms()
    import_([str(RECORDING)], kafka, cluster=CLUSTER)
    note("Waiting for the consumer to land it.")
    deadline = time.monotonic() + LANDING_SECONDS
    while time.monotonic() < deadline:
        landed_ms = max(
            (file.landed_ms for day in Lake.open(lake).live_files(CLUSTER).values() for file in day), default=0
        )
        # The consumer flushes every 3 s, so a longer pause means that all has come.
        if sent_ms <= landed_ms < now_ms() - 5_000:
            return report(ReadOptions(lake=lake, cluster=CLUSTER), out=out)
        time.sleep(1)
    raise UserError(
        f"Nothing landed in {lake}. Check that `kubelag land` runs with the same --kafka, --topic and --lake."
    )
