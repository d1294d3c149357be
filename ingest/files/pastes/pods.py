"""Makes a Pod of what a row or a description shows."""

import re
from datetime import timedelta

from ingest.files.pastes.description_fields import date_of
from ingest.files.pastes.shapes import NOW, UNNAMED, YOUNG, Fields, Moment, condition, number_of

_FAILED = (
    "Evicted",
    "NodeAffinity",
    "UnexpectedAdmissionError",
    "ContainerStatusUnknown",
    "DeadlineExceeded",
    "Failed",
)
# Nothing is known of the containers of such a pod.
_LOST = ("Unknown", "NodeLost")
_UNNAMED_INIT = f"{UNNAMED}-init"
_KILLED = 137
_CRASHING = ("CrashLoopBackOff", "Error", "OOMKilled", "RunContainerError", "StartError", "ContainerCannotRun")


def pod_fields(shown: Fields, created_at: Moment, age: timedelta) -> Fields:
    status, described = shown.get("status") or "", shown.get("containers")
    statuses = [_described_status(one) for one in described] if described else _statuses_of_row(shown, created_at, age)
    is_init = (
        [one["section"] == "Init Containers" for one in described]
        if described
        else [one["name"] == _UNNAMED_INIT for one in statuses]
    )
    main = [one for one, init in zip(statuses, is_init, strict=True) if not init and one.get("state")]
    inits = [one for one, init in zip(statuses, is_init, strict=True) if init and one.get("state")]
    told = {one["type"]: one for one in shown.get("conditions") or ()}
    is_bound = bool(shown.get("node") or main or inits) or status not in ("Pending", "SchedulingGated", "")
    started_at = shown.get("started_at") or created_at
    phase = _phase(status, main, bool(shown.get("conditions") or described))
    restarts = max((one["restartCount"] for one in (*main, *inits)), default=0)
    gates = shown.get("readiness_gates") or [type_ for type_ in told if "/" in type_]
    are_containers_ready = bool(main) and all(one["ready"] for one in main)
    is_ready = told["Ready"]["status"] == "True" if "Ready" in told else are_containers_ready and UNNAMED not in gates
    unready_since = started_at if age <= YOUNG or phase == "Pending" else min(age, _back_off_before(restarts))
    # Then its node was lost, at a time that the pod does not show.
    unready_since = NOW if are_containers_ready and not gates else unready_since
    conditions = [condition("PodScheduled", is_bound, started_at if is_bound else created_at)]
    if is_bound:
        conditions += [
            condition(type_, is_true, started_at if is_true else unready_since)
            for type_, is_true in (("Ready", is_ready), ("ContainersReady", is_ready or are_containers_ready))
        ]
        conditions = [one | {"status": told.get(one["type"], one)["status"]} for one in conditions]
        conditions += [
            one | {"lastTransitionTime": started_at}
            for type_, one in told.items()
            if type_ not in ("PodScheduled", "Ready", "ContainersReady")
        ]
    specs = [(_described_spec(one), one["section"]) for one in described or ()]
    return {
        "metadata": {"deletionTimestamp": NOW if status == "Terminating" else None},
        "spec": {
            "nodeName": (shown.get("node") or UNNAMED) if is_bound else None,
            "priority": shown.get("priority"),
            "priorityClassName": shown.get("priority_class"),
            "nodeSelector": shown.get("node_selector"),
            "tolerations": [_toleration(text) for text in shown.get("tolerations") or ()],
            "schedulingGates": [{"name": shown.get("gates") or UNNAMED}]
            if status == "SchedulingGated" or shown.get("gates")
            else None,
            "containers": [spec for spec, section in specs if section == "Containers"] or [{"name": UNNAMED}],
            "initContainers": [spec for spec, section in specs if section == "Init Containers"]
            or [{"name": one["name"]} for one in inits]
            or None,
            "readinessGates": [{"conditionType": type_} for type_ in gates] or None,
            "volumes": [
                {"name": name, "persistentVolumeClaim": {"claimName": name}} for name in shown.get("claims") or ()
            ],
        },
        "status": {
            "phase": phase,
            "reason": shown.get("reason") or (status if phase == "Failed" and status != "Failed" else None),
            "message": shown.get("message"),
            "conditions": conditions,
            "containerStatuses": main or None,
            "initContainerStatuses": inits or None,
        },
    }


def _phase(status: str, main: list[Fields], is_described: bool) -> str:
    if status in ("Completed", "Succeeded"):
        return "Succeeded"
    if (
        status in _FAILED
        or status.startswith("OutOf")
        or (main and all("terminated" in one["state"] and not one["restartCount"] for one in main) and not is_described)
    ):
        return "Failed"
    if is_described and status in ("Pending", "Running"):
        return status
    if status in _LOST:
        return "Running"
    has_waited = any("waiting" in one["state"] and not one["restartCount"] for one in main)
    return "Running" if main and not has_waited else "Pending"


def _back_off_before(restarts: int) -> timedelta:
    """The least time that so many restarts take, which the kubelet delays from 10 s up to 5 minutes."""
    return timedelta(seconds=10 * (2 ** min(max(restarts - 1, 0), 5) - 1) + 300 * max(restarts - 6, 0))


def _statuses_of_row(shown: Fields, created_at: Moment, age: timedelta) -> list[Fields]:
    status, restarts = shown.get("status") or "", shown.get("restarts") or 0
    if status in ("Pending", "SchedulingGated", "Completed", "Succeeded", "", *_LOST, *_FAILED) or status.startswith(
        "OutOf"
    ):
        return []
    last_at = shown.get("restarted") or NOW
    is_ready = shown.get("ready") == shown.get("container_count")
    word = status.removeprefix("Init:")
    own: Fields = {"name": UNNAMED, "restartCount": restarts, "ready": is_ready, "started": True}
    if word in ("Running", "Terminating", "NotReady") or re.fullmatch(r"\d+/\d+", word):
        # Only a recent restart says anything about a pod that runs.
        own["restartCount"] = restarts * (not is_ready and last_at <= timedelta(minutes=10))
        own["state"] = {"running": {"startedAt": last_at if own["restartCount"] else created_at}}
    elif word in _CRASHING and word != "CrashLoopBackOff":
        own["state"] = {"terminated": {"reason": word, "exitCode": _KILLED if word == "OOMKilled" else None}}
        own["state"]["terminated"]["finishedAt"] = last_at
    else:
        own["state"] = {"waiting": {"reason": word}}
    if word == status:
        return [own]
    main = {"name": UNNAMED, "restartCount": 0, "ready": False, "state": {"waiting": {"reason": "PodInitializing"}}}
    # `Init:0/1` is also shown before the sandbox exists, when no init container runs.
    state = {"waiting": {"reason": "PodInitializing"}} if word.startswith("0/") else own["state"]
    return [own | {"name": _UNNAMED_INIT, "ready": False, "state": state}, main]


def _described_status(container: Fields) -> Fields:
    return {
        "name": container["name"],
        "restartCount": number_of(container.get("Restart Count")) or 0,
        "ready": container.get("Ready") == "True",
        "started": container.get("Ready") == "True" or "Startup" not in container,
        "state": _state(container.get("State")),
        "lastState": _state(container.get("Last State")),
    }


def _state(shown: Fields | None) -> Fields | None:
    if not shown or shown["is"] not in ("Waiting", "Running", "Terminated"):
        return None
    return {
        shown["is"].lower(): {
            "reason": shown.get("Reason"),
            "message": shown.get("Message"),
            "exitCode": number_of(shown.get("Exit Code")),
            "startedAt": date_of(shown.get("Started")),
            "finishedAt": date_of(shown.get("Finished")),
        }
    }


def _described_spec(container: Fields) -> Fields:
    requests = {key: value for key, value in container.get("Requests", {}).items() if key in ("cpu", "memory")}
    return {
        "name": container["name"],
        "image": container.get("Image"),
        "resources": {"requests": requests},
        "startupProbe": {} if "Startup" in container else None,
    }


def _toleration(text: str) -> Fields:
    target = text.partition(" ")[0] if not text.startswith("op=") else ""
    pair, _, effect = target.partition(":")
    key, has_value, value = pair.partition("=")
    return {
        "key": key or None,
        "value": value or None,
        "effect": effect or None,
        "operator": "Equal" if has_value else "Exists",
    }
