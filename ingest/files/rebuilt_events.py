"""Makes an Event of what a table or another tool has kept of one."""

import hashlib

from ingest.records.events import Event, Source
from ingest.records.kinds import KINDS
from ingest.records.masking import mask
from ingest.records.parts import Metadata, Reference

_OTHER_KINDS = (
    "CertificateSigningRequest ConfigMap CronJob HorizontalPodAutoscaler PersistentVolume ReplicationController"
)
_SPELLINGS = {kind.lower(): kind for kind in (*KINDS, *_OTHER_KINDS.split())}
_CLUSTER_SCOPED = ("Node", "NodeClaim", "NodePool", "PersistentVolume", "Namespace")


def rebuild_event(
    subject: Reference,
    type_: str | None,
    reason: str | None,
    component: str | None,
    message: str,
    count: int,
    twin: int = 0,
) -> Event:
    """The identity comes from the content, so the same row in another dump is the same Event.

    `twin` numbers the rows of one table that read the same.
    """
    kind = spelled_kind(subject.kind)
    is_cluster_scoped = kind in _CLUSTER_SCOPED
    namespace = "default" if is_cluster_scoped else subject.namespace
    first_line = (
        "" if message.startswith("(combined from") else " ".join(mask(message).partition("\n")[0].split()).rstrip(". ")
    )
    content = repr((kind, namespace, subject.name, subject.uid, reason, first_line, twin))
    digest = hashlib.sha256(content.encode()).hexdigest()[:24]
    return Event(
        Metadata(f"{subject.name}.{digest}", namespace, f"rebuilt-{digest}", str(count)),
        involved_object=Reference(kind, None if is_cluster_scoped else namespace, subject.name, subject.uid),
        type=type_,
        reason=reason,
        message=message,
        source=Source(component) if component else None,
        count=count,
    )


def spelled_kind(word: str | None) -> str | None:
    written = (word or "").strip().partition(".")[0]
    return _SPELLINGS.get(written.lower(), written[:1].upper() + written[1:]) or None
