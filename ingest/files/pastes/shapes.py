"""What the readers of tables and descriptions share. Their objects are plain fields, where a time may be an age."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

Fields = dict[str, Any]
Moment = datetime | timedelta

NOW = timedelta(0)
# A row does not say since when an object has not been Ready. One this young is taken never to have been.
YOUNG = timedelta(hours=1)
CLUSTER_SCOPED = ("Node", "NodeClaim")
# No real name has capitals.
UNNAMED = "UNNAMED"
_EMPTY = ("", "<none>", "<unset>", "<nil>", "<unknown>", "<pending>", "n/a", "-")
_SUFFIX = "[bcdfghj-np-tv-xz2-9]"


@dataclass
class Sighting:
    """What one row or description shows of an object."""

    kind: str
    namespace: str | None
    name: str
    shown: Fields
    """By the names that `building.py` reads."""
    is_description: bool = False


def value_of(text: str | None) -> str | None:
    return None if text is None or text.strip() in _EMPTY else text.strip()


def number_of(text: str | None) -> int | None:
    match = re.search(r"\d{1,9}", text or "")
    return int(match[0]) if match else None


def condition(type_: str, is_true: bool, since: Moment | None, **more: Any) -> Fields:
    return {"type": type_, "status": str(is_true), "lastTransitionTime": since, **more}


def owner_by_name(pod: str) -> str | None:
    """Controllers name their pods after themselves. A DaemonSet's cannot be told from a Job's."""
    # A CronJob's Job ends in the minutes since 1970. Other digits may be an old ReplicaSet's hash.
    if match := re.fullmatch(rf"(.+-(?:2[6-9]|3\d)\d{{6}})-{_SUFFIX}{{5}}", pod):
        return f"Job/{match[1]}"
    match = re.fullmatch(rf"(.+-{_SUFFIX}{{6,10}})-{_SUFFIX}{{5}}", pod)
    return f"ReplicaSet/{match[1]}" if match else None


def looks_unwell(sighting: Sighting) -> bool:
    shown, kind = sighting.shown, sighting.kind
    status = shown.get("status") or ""
    unmet = {one["type"] for one in shown.get("conditions") or () if one.get("status") != "True"}
    if kind == "Pod":
        is_ready = "Ready" not in unmet and shown.get("ready") == shown.get("container_count")
        is_ready &= shown.get("readiness_gates") != [UNNAMED]
        return status not in ("Completed", "Succeeded") and not (status == "Running" and is_ready)
    if kind in ("Node", "NodeClaim"):
        return (
            "Ready" in unmet
            or status.startswith(("NotReady", "Unknown"))
            or any("/unreachable:" in text or "/not-ready:" in text for text in shown.get("taints") or ())
            or (kind == "NodeClaim" and shown.get("is_ready") is False)
        )
    if kind in ("Service", "Ingress", "Endpoints"):
        lacks_address = (kind == "Ingress" or shown.get("type") == "LoadBalancer") and not shown.get("address")
        return lacks_address or shown.get("has_endpoints") is False
    counts = [count for count in (shown.get("ready"), shown.get("present")) if count is not None]
    return status in ("Pending", "Lost") or any(count < (shown.get("wanted") or 0) for count in counts)
