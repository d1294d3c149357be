"""Each paste in known/ gives its answer, however it is decorated."""

import gzip
import json
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
import zstandard

from analytics.catalog import Catalog
from analytics.relations import values_sql
from analytics.session import Session
from ingest.files.importer import import_files
from ingest.lake.layout import Lake
from ingest.lake.writer import LakeWriter
from kubelag.commands.fragment_sink import FragmentSink
from tests import objects
from tests.scenario import at

KNOWN = Path(__file__).with_name("known")
# The cause, and words of the summary.
ANSWERS = {
    "aks-kube-events.json": [("quota_exceeded", "shop/web")],
    "alb-log-excerpt": [("stale_controller_cache", "edge-alb")],
    "autoscaler-launch-log": [("node_launch_failed", "Pool workers-a")],
    "autoscaler-log": [("autoscaler_failing", "DescribeTags")],
    "azure-portal": [("pods_unschedulable", "for 29 min")],
    "bare-error": [("quota_exceeded", "FORWARDING_RULES")],
    "block-message": [("webhook_unavailable", "inject.mesh.example")],
    "bold-row": [("image_pull_failed", "falcon-control")],
    "claim": [("volume_not_provisioned", "Pod/db/pg-0")],
    "claim-of-a-controller": [("volume_not_provisioned", '"replicated" not found')],
    "claim-without-events": [("volume_not_provisioned", "provisioner disks.example.com")],
    "claim-without-pod": [("volume_not_provisioned", "Any pod that uses")],
    "cloud-error-log": [("quota_exceeded", "lb-100mbps-count")],
    "cloudwatch-console.csv": [("permission_denied", "shop/web")],
    "cni-rows": [("controller_down", "kube-system/calico-node-b8lqs (the CNI)")],
    "conditions-without-heading": [("node_not_ready", "PLEG")],
    "crash-rows": [("container_failing", "Deployment/api"), ("image_pull_failed", "db-0")],
    "cut-json": [("pods_unschedulable", "insufficient cpu")],
    "deleted-pod": [],
    "describe-crashing-pod": [("container_failing", "OOMKilled")],
    "describe-node-no-events": [("node_network_not_ready", "worker-2")],
    "describe-without-indentation": [("container_failing", "OOMKilled")],
    "digits-in-a-name": [("pods_unschedulable", "-7hd2k could not")],
    "drain": [("drain_blocked", "disruption budget")],
    "emphasized-status": [("image_pull_failed", "ErrImageNeverPull")],
    "env-after-event": [("container_failing", 'secret "db" not found')],
    "env-of-several-lines": [("container_failing", "exited with code 1")],
    "event-rows-only": [("pod_ips_exhausted", "Pod/shop/cart-6d5f7c9b84-x2k9p")],
    "evicted-pod": [("node_under_pressure", "worker-3 came under disk pressure. The text does not show")],
    "eviction-before-an-outage": [("unknown", "Node/node-a and Node/node-b")],
    "eviction-beside-unready-nodes": [
        ("node_not_ready", "node-b is not Ready."),
        ("node_not_ready", "node-c is not Ready."),
    ],
    "eviction-journal": [("node_under_pressure", "worker-3 came under disk pressure. The text does not show")],
    "failing-probe": [("container_failing", "statuscode: 503")],
    "finished-drain": [],
    "fluent-bit-envelope.json": [("permission_denied", "shop/web")],
    "folded-yaml": [("pods_unschedulable", "didn't match node selector, 4 Insufficient cpu")],
    "gate-in-a-row": [("readiness_gate_stuck", "Pod/web")],
    "gate-without-condition": [("readiness_gate_stuck", "example.com/registered")],
    "get-services": [("unknown", "shop/storefront")],
    "healthy": [],
    "healthy-and-cut": [],
    "ingress": [("unknown", "Ingress/shop")],
    "ingress-group-log": [("permission_denied", "Ingress/shared")],
    "journal-admission": [("node_under_pressure", "worker-1 came under disk")],
    "journal-as-html": [("pod_sandbox_failed", "/kube-flannel-ds-"), ("pod_sandbox_failed", "/kube-proxy-")],
    "journal-in-chinese": [("node_not_ready", "swap")],
    "journal-of-a-start": [],
    "journal-pleg": [("node_not_ready", "PLEG")],
    "journal-pressure-then-pleg": [("node_not_ready", "PLEG")],
    "journal-pull": [("image_pull_failed", "r.example/app:9")],
    "journal-sandbox": [("pod_sandbox_failed", "Pod/shop/web-0")],
    "k9s-borders": [("pods_unschedulable", "dedicated")],
    "k9s-pods": [("image_pull_failed", "Deployment/shop/cart")],
    "k9s-wrapped": [("volume_mount_failed", 'configmap "cart"')],
    "karpenter-log": [("pods_unschedulable", "Pod/shop/web-0")],
    "kubectl-logs": [("image_pull_failed", "Pod/web-0")],
    "kubectl-webhook": [("webhook_unavailable", "kubernetes.io cannot be called. ")],
    "kubelet-journal": [("node_network_not_ready", "worker-2")],
    "log-cannot-list": [("controller_down", "the AWS Load Balancer Controller")],
    "log-without-service": [("quota_exceeded", "FrontendIPConfigurations")],
    "logged-events": [("pod_creation_refused", "DaemonSet/kube-system/"), ("pod_creation_refused", "/coredns ")],
    "loki": [("throttled", "shop/web")],
    "lost-node-cut": [("node_lost", "08:14:30")],
    "lost-node-yaml": [("node_lost", "stopped reporting, so")],
    "lost-pod-rows": [("unknown", "It is not Ready")],
    "metallb-log": [("address_unavailable", "no available IPs")],
    "missing-backend": [("route_rejected", "Service/shop/web does not exist")],
    "no-route": [("node_network_not_ready", "NoRouteCreated")],
    "no-scale-up": [("pods_unschedulable", "max node group size")],
    "node-claim": [("node_launch_failed", "NodeClaim/gpu-x7k2p")],
    "node-cut-before-ready": [("pods_unschedulable", "insufficient cpu")],
    "node-row-and-event": [("node_not_ready", "worker-2")],
    "node-taints": [("node_lost", "worker-5 stopped reporting, so")],
    "nodes": [("node_not_ready", "worker-2")],
    "old-describe-service": [("quota_exceeded", "shop/storefront")],
    "oldest-event-row": [("volume_mount_failed", "cart-0")],
    "other-kinds": [("pods_unschedulable", "insufficient memory")],
    "part-of-a-node": [("node_uninitialized", "has the uninitialized taint")],
    "part-of-a-pod": [("image_pull_failed", "it does not exist")],
    "pending-row": [("pods_unschedulable", "does not show the scheduler's answer")],
    "pressure-that-passed": [],
    "provisioned-claim": [],
    "quota": [("pod_creation_refused", "limited: cpu=8")],
    "refused-stateful-set": [("pod_creation_refused", "StatefulSet/UNNAMED")],
    "rejected-pod": [("pod_rejected_by_node", "rejected Pod/ml/trainer-0")],
    "rejected-row": [("pod_rejected_by_node", "OutOfcpu")],
    "replica-set-refused": [("pod_creation_refused", "Deployment/front")],
    "scheduler-error": [("pods_unschedulable", "insufficient cpu")],
    "service-without-endpoints": [("unknown", "It has no ready endpoint")],
    "settings-alone": [],
    "stale-event-row": [("volume_mount_failed", 'configmap "cart"')],
    "started-after-no-scale-up": [],
    "stern": [("network_config", "Service/tern/tern")],
    "table-and-cut-describe": [("container_failing", "CrashLoopBackOff")],
    "ticket-with-fences": [("image_pull_failed", "checkout")],
    "timeless-log": [("network_config", "Ingress/web/shop")],
    "two-contexts": [("image_pull_failed", "web-0")],
    "two-errors-of-one-pod": [("volume_attach_failed", "Pod/pics/")],
    "wrapped": [("pod_ips_exhausted", "failed to assign an IP address")],
    "young-pod": [("pods_unschedulable", "insufficient memory")],
}
DECORATIONS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "compressed": lambda text: zstandard.compress(gzip.compress(text.encode("utf-8-sig"))),
    "quoted": lambda text: ("On Monday you wrote:\n" + textwrap.indent(text, "> ")).encode(),
    "ticket": lambda text: f"We see this:\n\n```text\n{textwrap.indent(text, '  ')}\n```\nAny idea?".encode(),
    "from a page": lambda text: text.replace(": ", ":\xa0").encode(),
    "coloured": lambda text: "".join(f"\x1b[32m{line}\x1b[0m\n" for line in text.splitlines()).encode(),
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pastes")
    writer = LakeWriter(Lake.create(str(folder / "lake")))
    for name in ANSWERS:
        for decoration, decorate in DECORATIONS.items():
            (file := folder / name).write_bytes(decorate((KNOWN / f"{name}.txt").read_text()))
            import_files([str(file)], f"{name} {decoration}", writer)
    with Session(writer.lake, Catalog()) as session:
        yield session


@pytest.fixture(scope="module")
def answers(session):
    return session.rows(
        "select cluster, cause, summary, confidence from incidents union all"
        " select cluster, coalesce(cause, 'unknown'), coalesce(summary, detail), null from claimed_waits"
        " anti join incident_waits using (cluster, wait_id) where harm_ended_at is null order by all"
    )


@pytest.mark.parametrize("name", sorted(file.stem for file in KNOWN.iterdir()))
def test_a_paste_gives_its_answer_and_none_is_confirmed(answers, name):
    for decoration in DECORATIONS:
        own = [row for row in answers if row["cluster"] == f"{name} {decoration}"]

        assert [row["cause"] for row in own] == [cause for cause, _ in ANSWERS[name]], decoration
        assert all(words in row["summary"] for row, (_, words) in zip(own, ANSWERS[name], strict=True)), decoration
        assert "confirmed" not in [row["confidence"] for row in own]


def test_records_that_are_kept_in_memory_read_as_they_do_from_the_lake(session):
    held = []
    for name in ANSWERS:
        import_files([str(KNOWN / f"{name}.txt")], name, SimpleNamespace(write=held.extend))
    writer = LakeWriter(Lake.create(str(Path(session.lake.store.location).with_name("plain"))))
    writer.write(held)

    with Session(writer.lake, Catalog()) as landed:
        in_memory = values_sql([message.value for message in held])
        columns = "cluster, day, format, kind, observed_at, origin, is_deleted, is_approximate"
        rows = f"select {columns}, json_merge_patch(to_json(object), '{{{{\"kind\": null}}}}') from {{}} order by all"
        assert landed.rows(rows.format(f"({in_memory})")) == landed.rows(rows.format("records")) != []


def test_a_fragments_session_gives_the_same_waits_and_incidents_as_a_lake(session, tmp_path):
    with FragmentSink(Lake.create(str(tmp_path)), Catalog()) as sink:
        for name in ANSWERS:
            import_files([str(KNOWN / f"{name}.txt")], f"{name} plain", sink)
        fragments = sink.session()

        for view, more in (("incidents", "affected, status"), ("claimed_waits", "subject, next_step")):
            sql = f"select cluster, cause, impact, {more} from {view} where cluster like '% plain' order by all"
            assert fragments.rows(sql) == session.rows(sql) != []


@pytest.mark.parametrize("header", ["TIMESTAMP,MESSAGE", "timestamp ,message ", "timestamp, message"])
def test_a_csv_export_is_read_however_its_header_is_typed(tmp_path, header):
    def records(text):
        (tmp_path / "saved").write_text(text)
        held = []
        import_files([str(tmp_path / "saved")], "test", SimpleNamespace(write=held.extend))
        return held

    text = (KNOWN / "cloudwatch-console.csv.txt").read_text()
    assert records(text.replace("timestamp,message", header, 1)) == records(text) != []


def test_no_environment_value_argument_or_annotation_is_stored(session):
    assert "planted" in (KNOWN / "describe-without-indentation.txt").read_text()
    assert session.rows("select cluster from records where object::varchar like '%planted%'") == []


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ((KNOWN / "healthy.txt").read_text(), ["Nothing can be concluded", "1 Pod", "run: kubectl get events,pods"]),
        ("2m Warning OddReason deployment/web It broke", ["Nothing can be concluded", "OddReason: It broke"]),
        ("E0310 09:00:00.000000 1 main.go:9] it broke", ["Nothing can be concluded", "logged errors:\n  - it broke"]),
        ("worker-2   NotReady   <none>   9d   v1.33.1", ["cause unknown", "kubectl describe node worker-2 |"]),
        ((KNOWN / "stale-event-row.txt").read_text(), ["last reported 40 min before", "kubectl describe pod cart-0"]),
        ("web   0/3   3   0   9d", ["Deployment/web does not look healthy", "run: kubectl describe pod web |"]),
        ((KNOWN / "young-pod.txt").read_text(), ["pods_unschedulable: Pod/shop/cart", "for 31 s", "cause likely"]),
    ],
)
def test_analyze_gives_no_all_clear_from_a_fragment(stack, text, told):
    said = stack.run("analyze", "-", stdin=text).stdout

    assert [words for words in told if words not in said] == [] and "No incidents" not in said


def test_opentelemetry_keeps_its_times_and_an_exporters_silence_is_no_recovery(tmp_path):
    def any_value(value):
        if isinstance(value, dict):
            return {"kvlistValue": {"values": [{"key": key, "value": any_value(one)} for key, one in value.items()]}}
        return {"stringValue": str(value)} if value is not None else {}

    def frame(moment):
        event = objects.event("Pod/shop/web", "Noted", "text", at(0)) | {"count": moment}
        record = {
            "timeUnixNano": f"{at(moment).timestamp():.0f}000000000",
            "body": any_value({"type": "MODIFIED", "object": event}),
        }
        packed = zstandard.compress(json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}).encode())
        return len(packed).to_bytes(4) + packed

    events = [
        objects.event("Pod/shop/stuck", "FailedScheduling", objects.NO_CPU, at(0)),
        objects.event("Pod/shop/placed", "FailedScheduling", objects.NO_CPU, at(0)),
        objects.event("Pod/shop/placed", "Scheduled", "Assigned to a", at(40), type="Normal"),
        objects.event("Pod/shop/other", "Scheduled", "Assigned to a", at(1800), type="Normal"),
    ]
    (tmp_path / "otel").write_bytes(frame(2) + frame(60))
    (tmp_path / "exporter").write_text("\n".join(json.dumps(event | {"clusterName": ""}) for event in events))
    writer = LakeWriter(Lake.create(str(tmp_path / "lake")))
    for name in ("otel", "exporter"):
        import_files([str(tmp_path / name)], name, writer)

    with Session(writer.lake, Catalog()) as session:
        seen = session.rows(
            "select observed_at, origin from records where cluster = 'otel' and kind = 'Event' order by 1"
        )
        assert seen == [{"observed_at": at(moment), "origin": "watch"} for moment in (2, 60)]
        assert session.rows("select affected, status, confidence from incidents") == [
            {"affected": ["Pod/shop/stuck"], "status": "open", "confidence": "likely"}
        ]


@pytest.mark.parametrize(
    "text",
    [
        "NAME/ READY STATUS RESTARTS\nweb 0/1 Pending 0",
        '{"data": {"resultType": "streams", "result": [{"stream": {}, "values": [[]]}]}}',
    ],
)
def test_a_damaged_table_or_export_is_skipped(tmp_path, text):
    (tmp_path / "saved").write_text(text)
    summary = import_files([str(tmp_path / "saved")], "test", LakeWriter(Lake.create(str(tmp_path / "lake"))))

    assert summary.skipped and not summary.kinds
