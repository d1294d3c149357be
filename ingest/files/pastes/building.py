"""Makes an object of all that a paste shows of it."""

import re
from collections.abc import Callable
from datetime import timedelta

from ingest.files.pastes.pods import pod_fields
from ingest.files.pastes.shapes import CLUSTER_SCOPED, NOW, YOUNG, Fields, Moment, Sighting, condition, owner_by_name


def build(sighting: Sighting, age: timedelta, are_events_shown: bool) -> Fields:
    shown, kind = sighting.shown, "EndpointSlice" if sighting.kind == "Endpoints" else sighting.kind
    created_at = shown.get("created_at") or age
    fields = _BUILDERS.get(kind, _workload)(shown, created_at, age)
    owner = shown.get("owner") or (owner_by_name(sighting.name) if kind == "Pod" else None) or ""
    if kind == "ReplicaSet" and not owner and (deployment := owner_by_name(f"{sighting.name}-xxxxx")):
        owner = f"Deployment/{deployment.partition('/')[2].rpartition('-')[0]}"
    owner_kind, _, owner_name = owner.partition("/")
    # The models read from the uid whether the lack of an Event means anything.
    uid = f"pasted{'-with-events' * are_events_shown}/{kind}/{sighting.namespace or ''}/{sighting.name}"
    metadata = {
        "name": sighting.name,
        "namespace": None if kind in CLUSTER_SCOPED else sighting.namespace,
        "uid": uid,
        "creationTimestamp": created_at,
        "labels": {"kubernetes.io/service-name": sighting.name} if kind == "EndpointSlice" else shown.get("labels"),
        "annotations": shown.get("annotations"),
        "ownerReferences": [{"kind": owner_kind, "name": owner_name, "controller": True}] if owner_name else None,
    }
    return fields | {"kind": kind, "metadata": metadata | fields.get("metadata", {})}


def _node(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    status = shown.get("status") or ""
    # What is not shown is taken to be in order.
    taint_text = " ".join(shown.get("taints") or ())
    is_ready = status.startswith("Ready") if status else not re.search("/(unreachable|not-ready):", taint_text)
    conditions = shown.get("conditions") or []
    if not any(one["type"] == "Ready" for one in conditions):
        ready = condition("Ready", is_ready, created_at if is_ready or age <= YOUNG else NOW)
        ready |= {"status": "Unknown"} if "/unreachable:" in taint_text and not is_ready else {}
        conditions = [*conditions, ready | _as_if_lost(shown)]
    # The node controller adds this one along with the condition.
    lacks_route = any((one["type"], one.get("status")) == ("NetworkUnavailable", "True") for one in conditions)
    texts = shown.get("taints") or ["node.kubernetes.io/network-unavailable:NoSchedule"] * lacks_route
    taints = (re.fullmatch(r"([^=:]+)(?:=([^:]*))?:(\w+)", text) for text in texts)
    addresses = ["InternalIP"] if shown.get("addresses") is None else shown["addresses"]
    return {
        "spec": {
            "providerID": shown.get("provider_id"),
            "unschedulable": shown.get("is_cordoned") or "SchedulingDisabled" in status,
            "taints": [dict(zip(("key", "value", "effect"), one.groups(), strict=True)) for one in taints if one],
        },
        "status": {
            "conditions": conditions,
            "addresses": [{"type": type_} for type_ in addresses],
            "allocatable": shown.get("allocatable") or None,
        },
    }


def _as_if_lost(shown: Fields) -> Fields:
    """The node controller sets Ready to Unknown along with the other conditions."""
    lost = (one for one in shown.get("conditions") or () if one.get("reason") == "NodeStatusUnknown")
    return next((one | {"type": "Ready"} for one in lost), {})


def _address(shown: Fields) -> Fields:
    addresses = re.findall(r"[\w.:-]{3,253}", re.sub(r"\(\w+\)", "", shown.get("address") or ""))[:1]
    return {"loadBalancer": {"ingress": [{"hostname" if re.search("[g-z]", one) else "ip": one} for one in addresses]}}


def _service(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    spec = {
        "type": shown.get("type"),
        "selector": shown.get("selector"),
        "externalTrafficPolicy": shown.get("traffic_policy"),
    }
    return {"spec": spec, "status": _address(shown)}


def _ingress(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    paths = [{"backend": {"service": {"name": name}}} for name in shown.get("backends") or ()]
    spec = {"ingressClassName": shown.get("class"), "rules": [{"http": {"paths": paths}}] if paths else None}
    return {"spec": spec, "status": _address(shown)}


def _endpoints(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    return {"metadata": {"creationTimestamp": NOW}, "endpoints": [{}] * bool(shown.get("has_endpoints"))}


def _claim(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    is_deleting = shown.get("status") == "Terminating"
    return {
        "metadata": {"deletionTimestamp": NOW if is_deleting else None},
        "spec": {"storageClassName": shown.get("class"), "volumeName": shown.get("volume")},
        "status": {"phase": "Bound" if is_deleting else shown.get("status")},
    }


def _node_claim(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    reached = {
        "Launched": shown.get("is_launched"),
        "Registered": shown.get("node"),
        "Initialized": shown.get("is_ready"),
    }
    of_row = [condition(type_, True, created_at) for type_, has_come in reached.items() if has_come]
    status = {
        "conditions": shown.get("conditions") or of_row,
        "nodeName": shown.get("node"),
        "providerID": shown.get("provider_id"),
    }
    return {"status": status}


def _workload(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    wanted, present = shown.get("wanted"), shown.get("present")
    status = {"replicas": present, "desiredNumberScheduled": wanted, "currentNumberScheduled": present}
    return {
        # One that has never changed has lacked its pods from the start.
        "metadata": {"generation": 1 if age <= YOUNG else None},
        "spec": {"replicas": wanted if present is not None else None},
        "status": status | {"conditions": shown.get("conditions")},
    }


_BUILDERS: dict[str, Callable[[Fields, Moment, timedelta], Fields]] = {
    "Pod": pod_fields,
    "Node": _node,
    "Service": _service,
    "Ingress": _ingress,
    "EndpointSlice": _endpoints,
    "PersistentVolumeClaim": _claim,
    "NodeClaim": _node_claim,
}
BUILT_KINDS = {*_BUILDERS, "Endpoints", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"}
