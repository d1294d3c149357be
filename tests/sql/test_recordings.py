"""The recordings, cases and captures with known answers, where they are at hand."""

import json
import subprocess
import sys
from collections import Counter
from functools import cache

import pytest

from analytics import database
from analytics.catalog import Catalog
from analytics.empty_models import KIND_PREFIX, empty_models
from analytics.session import Session
from analytics.small_lake import SmallLakeBuilder
from analytics.text import plain
from ingest.records.kinds import KINDS
from tests.invariants import assert_every_overdue_wait_has_one_incident, broken_keys
from tests.known_data import known_lake
from tests.lab.released import released_environment
from tests.lab.stack import clean_environment
from tests.sql.empty_models import UnskippingBuilder

RELEASED_VIEWS = """
import json, sys
from analytics.catalog import Catalog
from analytics.session import Session
from analytics.text import plain
from ingest.lake.layout import Lake
with Session(Lake.open(sys.argv[1]), Catalog()) as session:
    print(json.dumps({mart.name: plain(session.rows("from " + mart.name)) for mart in session.catalog.marts}))
"""
# Where the released commit was wrong, and why. The key is a cluster of `known_lake`.
CORRECTED = {
    "aws-long-backoff": "The AWS controller was only backing off, so the incident is open.",
    "metallb-never-retries": "MetalLB does not retry, so the incident is open.",
    "spam-filter-hides-failures": "The controller was still retrying, so the incident is open.",
    "oke-lb-failures": "The Services still have no address, so the incidents are open.",
    "webhook-unreachable": "The same.",
    "cilium-out-of-ips": "Cilium reports its failure only in a condition.",
    "cilium-no-pool": "The same.",
}
FALSE_ALARMS = {
    "metallb-reload": "MetalLB's reload is no failure.",
    "gke-ingress-blip": "The Ingress recovered at its next sync.",
    "azure-pool-blip": "The next retry mended it.",
    "gke-advisory-warning": "The Warning only gives advice.",
    "healthy-digitalocean-still-creating": "The load balancer is within its usual time.",
    "healthy-placeholder-pending": "A placeholder pod is meant to wait.",
    "readiness-gate-orphaned": "One sync failed to find a TargetGroupBinding that had just been deleted.",
}
# The released cause, and the one behind it.
DEEPENED = {
    ("node_uninitialized", "controller_down"),
    ("address_unavailable", "status_stale"),
    ("unknown", "webhook_unavailable"),
    *(("pods_unschedulable", cause) for cause in ("node_network_not_ready", "node_under_pressure", "controller_down")),
    *(("pods_unschedulable", cause) for cause in ("volume_not_provisioned", "autoscaler_failing")),
    ("pods_unschedulable", "scheduler_not_responding"),
}


@pytest.fixture(scope="module")
def known(shared, tmp_path_factory):
    with Session(known_lake(tmp_path_factory.mktemp("known"), shared), Catalog()) as session:
        yield session


@pytest.fixture(scope="module")
def found(known, shared):
    expected = {file.parent.name: json.loads(file.read_text()) for file in shared.glob("recordings/*/expected.json")}
    incidents = known.rows("select * from incidents where cause <> 'pods_unschedulable'")
    return lambda form: [
        (name, answers["incidents"], [row for row in incidents if row["cluster"] == f"{name} {form}"])
        for name, answers in expected.items()
    ]


def verdicts(incidents):
    return sorted((incident["cause"], incident["status"]) for incident in incidents)


def test_each_stream_gives_its_causes_confirmed(found):
    for name, wanted, incidents in found("stream"):
        assert verdicts(incidents) == verdicts(wanted), name
        assert {incident["confidence"] for incident in incidents} <= {"confirmed"}, name


def test_without_logs_every_cause_that_needs_none_still_appears(found):
    for name, wanted, incidents in found("stream/watch.jsonl"):
        assert verdicts(incidents) == verdicts(want for want in wanted if want["cause"] != "stale_controller_cache"), (
            name
        )


def test_a_snapshot_gives_no_other_cause_and_confirms_none(found):
    for name, wanted, incidents in found("snapshot"):
        assert {incident["cause"] for incident in incidents} == {want["cause"] for want in wanted} - {
            "leader_gap",
            "stale_controller_cache",
        }, name
        assert {incident["confidence"] for incident in incidents} <= {"likely"}, name


def test_every_overdue_wait_belongs_to_one_incident_and_every_key_is_unique(known):
    assert_every_overdue_wait_has_one_incident(known)
    assert broken_keys(known) == []


def stop_counting_the_lost_node_as_starting(released):
    """The released commit takes `flaky-0`, which was lost before two dumps, for a node that is still initializing."""
    clusters = ["empty-pool-and-a-cordon", "node-lost-pods-evicted"]
    lost = [row for row in released["node_init"] if row["node"] == "flaky-0" and row["is_initializing"]]
    assert sorted(row["cluster"] for row in lost) == clusters
    for row in lost:
        row.update(is_initializing=False, initializing_seconds=None)
    released["node_phases"] = [row for row in released["node_phases"] if row["node_uid"] != lost[0]["node_uid"]]
    [same_pool] = [row for row in released["node_phases"] if row["node"] == "flaky-1"]
    same_pool.update(usual_seconds=same_pool["phase_seconds"], pool_nodes=1)
    for row in released["timeline"]:
        if row["cluster"] in clusters and row["nodes_waiting"]:
            row.update(nodes_waiting=row["nodes_waiting"] - 1, nodes_initializing=row["nodes_initializing"] - 1)


@pytest.fixture(scope="module")
def released(known, tmp_path_factory):
    command = [sys.executable, "-c", RELEASED_VIEWS, known.lake.store.location]
    folder = tmp_path_factory.mktemp("released")
    environment = clean_environment(folder) | released_environment()
    return json.loads(subprocess.run(command, env=environment, cwd=folder, capture_output=True, check=True).stdout)


def comparable(view, rows, names=None):
    # Every success is now kept, so an Event's whole second can come before the log line that was taken.
    is_recovery = {"ended_at": view in ("incidents", "lb_episodes"), "last_synced_at": True}.get
    return Counter(
        json.dumps([row[name] and row[name][:19] if is_recovery(name) else row[name] for name in names or row])
        for row in rows
        if row["cluster"] not in CORRECTED | FALSE_ALARMS
    )


def test_every_view_is_the_released_commits_but_for_what_is_accounted_for(known, released):
    # The released commit never had records of these kinds, and takes each for a load balancer's object.
    added_kinds = tuple(f"{kind.name}/" for kind in KINDS.values() if kind.is_optional)
    released["changes"] = [
        row
        for row in released["changes"]
        if not (row["subject"].startswith(added_kinds) and row["change"] in ("created", "deleted"))
    ]
    stop_counting_the_lost_node_as_starting(released)
    for view, rows in released.items():
        ours = plain(known.rows(f"from {view}"))
        if rows:
            # Columns may be added, at the end.
            assert list(ours[0])[: len(rows[0])] == list(rows[0]), view
        if view == "changes":
            ours = [row for row in ours if row["category"] not in ("node_software", "rollout", "lb_settings")]
        ours = [{column: row[column] for column in rows[0]} for row in ours] if rows else ours
        if view == "unchecked_causes":
            # The released commit takes the Nodes that today's import reads from a `describe` for a dump.
            for row in (row for row in ours if row["cluster"] == "openstack-sosreport"):
                row["reason"] = row["reason"].replace(
                    "are known only from pasted text", "were not watched, so only their last state is known"
                )
            assert comparable(view, ours) >= comparable(view, rows)
        elif view not in ("incidents", "incident_evidence"):
            assert comparable(view, ours) == comparable(view, rows), view


def test_every_released_id_leads_to_the_same_incident_or_a_deeper_one(known, released):
    # Ids and wording differ, and `affected` has gained the waits' subjects.
    columns = ["cluster", "cause", "culprit", "confidence", "status", "impact", "started_at", "ended_at"]
    successors = plain(known.rows("from incident_aliases inner join incidents using (cluster, incident_id)"))
    evidence = known.rows("select incident_id, subject from incident_evidence")
    false_alarms = {row["incident_id"] for row in released["incidents"] if row["cluster"] in FALSE_ALARMS}
    assert [row for row in successors if row["alias"] in false_alarms] == []
    for old in (row for row in released["incidents"] if row["cluster"] not in FALSE_ALARMS):
        [new] = [row for row in successors if row["alias"] == old["incident_id"]]
        assert set(old["affected"]) <= set(new["affected"]), old["cluster"]
        if (old["cause"], new["cause"]) not in DEEPENED:
            assert comparable("incidents", [new], columns) == comparable("incidents", [old], columns)
            told = {row["subject"] for row in released["incident_evidence"] if row["incident_id"] == old["incident_id"]}
            still_told = {row["subject"] for row in evidence if row["incident_id"] == new["incident_id"]}
            assert told <= still_told | set(new["affected"]), old["cluster"]


def test_a_model_is_taken_to_be_empty_only_where_it_is(known):
    builder = UnskippingBuilder(known, [file for day in known.files.values() for file in day])

    @cache
    def clusters_with(name):
        kind = name.removeprefix(KIND_PREFIX)
        model, _, condition = (name if kind == name else f"stg_records where kind = '{kind}'").partition(" ")
        rows = f"{builder.table(model)} {condition}"
        return {cluster for (cluster,) in known.connection.execute(f"select distinct cluster from {rows}").fetchall()}

    with_clusters = {name for name, model in empty_models().items() if '"cluster"' in model.columns}
    assert len(with_clusters) > 100
    for name in with_clusters:
        for inputs in empty_models()[name].needs:
            if all(one.split()[0] in with_clusters or one.startswith((KIND_PREFIX, "stg_")) for one in inputs):
                assert clusters_with(name) <= set().union(*map(clusters_with, inputs)), (name, inputs)


def test_views_are_the_same_from_compressed_tables(known, monkeypatch):
    queries = [f"from {view} order by all" for view in ("incidents", "pod_startup", "lb_failures")]
    expected = [plain(known.rows(sql)) for sql in queries]
    monkeypatch.setattr(database, "LARGE_TABLE_ROWS", 500)
    monkeypatch.setattr(database, "MAX_UNCOMPRESSED_MB", 0)

    with Session(known.lake, known.catalog) as session:
        assert [plain(session.rows(sql)) for sql in queries] == expected
        largest = "select arg_max(schema_name || '.' || table_name, estimated_size) from duckdb_tables()"
        [(table,)] = session.connection.execute(largest).fetchall()
        stored = session.rows(f"select compression from pragma_storage_info('{table}')")

    assert {row["compression"] for row in stored} - {"Uncompressed", "Constant"}


def test_models_that_are_computed_side_by_side_are_the_same(known):
    records = [file for day in known.files.values() for file in day]
    side_by_side, in_turn = SmallLakeBuilder(known, records), UnskippingBuilder(known, records)
    names = [node.name for node in known.catalog.stored_models]
    side_by_side.build(names)

    for name in names:
        ours, theirs = (plain(known.rows(f"from {one.table(name)} order by all")) for one in (side_by_side, in_turn))
        assert ours == theirs, name
