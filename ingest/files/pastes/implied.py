"""Adds the objects that a paste tells of without showing them."""

import re
from collections.abc import Iterator
from datetime import timedelta

from ingest.files.event_rows import Row
from ingest.files.pastes.shapes import CLUSTER_SCOPED, UNNAMED, Sighting
from ingest.records.parts import Reference

Key = tuple[str, str | None, str]

_CLAIM_REASONS = ("ProvisioningFailed", "ExternalProvisioning", "FailedBinding")
_REJECTION = re.compile(r"OutOf\w+|UnexpectedAdmissionError|NodeAffinity|NodePorts|TopologyAffinityError")


def key_of(source: Row | Reference) -> Key:
    subject = source.subject if isinstance(source, Row) else source
    kind = subject.kind or ""
    return kind, None if kind in CLUSTER_SCOPED else subject.namespace, subject.name or UNNAMED


def implied_by_balancers(sightings: dict[Key, Sighting]) -> Iterator[Sighting]:
    for (kind, namespace, name), one in sightings.items():
        if kind == "Service" and one.shown.get("has_endpoints") is not None:
            yield Sighting("Endpoints", namespace, name, {"has_endpoints": one.shown["has_endpoints"]})
        for backend in one.shown.get("backends") or ():
            if ("Service", namespace, backend) not in sightings and one.shown.get("missing_backends"):
                yield Sighting("Service", namespace, backend, {"is_missing": backend in one.shown["missing_backends"]})


def add_implied_pods(sightings: dict[Key, Sighting], rows: list[Row], ages: dict[Key, timedelta]) -> None:
    answered = {key_of(row) for row in rows if row.reason != "NotTriggerScaleUp"}
    for row in (row for row in rows if row.subject.kind == "Pod"):
        if _REJECTION.fullmatch(row.reason):
            shown = {"status": "Failed", "reason": row.reason, "message": row.message}
            sightings.setdefault(key_of(row), Sighting(*key_of(row), shown))
        elif row.reason == "NotTriggerScaleUp" and key_of(row) not in answered:
            sightings.setdefault(key_of(row), Sighting(*key_of(row), {"status": "Pending"}))
    _add_users_of_claims(sightings, rows, ages)


def _add_users_of_claims(sightings: dict[Key, Sighting], rows: list[Row], ages: dict[Key, timedelta]) -> None:
    """Only a pod waits for a claim, so one stands for those that use it."""
    claims = {key_of(row) for row in rows if row.reason in _CLAIM_REASONS}
    claims |= {key for key, one in sightings.items() if "storage-provisioner" in str(one.shown.get("annotations"))}
    claims -= {key_of(row) for row in rows if row.reason == "ProvisioningSucceeded"}
    has_refusals = any("olume" in row.message for row in rows if row.reason == "FailedScheduling")
    for key in sorted(claims, key=str):
        claim, (_, namespace, name) = sightings.get(key), key
        if claim and claim.shown.get("status") != "Pending":
            continue
        pods = (one for other, one in sightings.items() if other[:2] == ("Pod", namespace)) if len(claims) == 1 else ()
        pending = [one.name for one in pods if one.shown.get("status") == "Pending"]
        users = (claim and claim.shown.get("users")) or (pending if len(pending) == 1 else [])
        for user in users or [UNNAMED] * (not has_refusals):
            stand_in = Sighting("Pod", namespace, user, {"status": "Pending", "age": ages.get(key)})
            pod = sightings.setdefault(("Pod", namespace, user), stand_in)
            pod.shown["claims"] = pod.shown.get("claims") or [name]
