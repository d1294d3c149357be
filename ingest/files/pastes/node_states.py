"""Infers the state of nodes from their kubelets' complaints, and from the pods that they evicted."""

import re
from collections.abc import Iterator

from ingest.files.event_rows import Row
from ingest.files.pastes.implied import Key, key_of
from ingest.files.pastes.messages import Complaint, Message, recognize
from ingest.files.pastes.shapes import NOW, UNNAMED, Fields, Moment, Sighting, condition, looks_unwell
from ingest.records.parts import Reference

MAX_EVICTIONS = 200

_PRESSURES = {
    "DiskPressure": r"ephemeral-storage|nodefs|imagefs|inodes|DiskPressure|disk pressure",
    "MemoryPressure": r"\bmemory\b|MemoryPressure",
    "PIDPressure": r"\bpids\b|PIDPressure",
}
# These tell more of a node than an eviction that came before.
_AFTER_PRESSURE = ("NodeNotReady", "NodeHasNoDiskPressure", "NodeHasSufficientMemory", "NodeHasSufficientPID")


def states_of_nodes(sightings: dict[Key, Sighting], rows: list[Row], complaints: list[Complaint]) -> Iterator[Sighting]:
    """One for a node at most. What a description says of it stands, and so does a row's Ready."""
    nodes = {key[2]: one for key, one in sightings.items() if key[0] == "Node"}
    unwell = dict.fromkeys(name for name, one in nodes.items() if looks_unwell(one))
    settled = {name for name, one in nodes.items() if one.is_description}
    unexplained = [name for name in unwell if name not in settled] or [UNNAMED] * (not unwell)
    latest_first = sorted(complaints, key=lambda one: -one.last_at.timestamp() if one.last_at else 0)
    for complaint in (one for one in latest_first if one.message.reason != "Pressure"):
        name, is_of_readiness = complaint.message.subject.name, complaint.message.reason != "Uninitialized"
        for node in [name] if name else unexplained:
            if node not in settled and (node not in nodes or node in unwell or not is_of_readiness):
                settled.add(node)
                yield _node(node, complaint)
    # Pressure does not make a node not Ready, and must not hide that it is.
    settled |= {*unwell, *(key_of(row)[2] for row in rows if row.reason in _AFTER_PRESSURE)}
    for complaint in (*latest_first, *_evictions(sightings, rows)):
        node = complaint.message.subject.name or UNNAMED
        is_open = node not in settled if complaint.message.subject.name else not settled
        if complaint.message.reason == "Pressure" and is_open and _state(complaint.message, NOW):
            settled.add(node)
            yield _node(node, complaint)


def _evictions(sightings: dict[Key, Sighting], rows: list[Row]) -> Iterator[Complaint]:
    nodes = {key: key[2] if key[0] == "Node" else one.shown.get("node") for key, one in sightings.items()}
    texts = {nodes[key]: one.shown["message"] for key, one in sightings.items() if one.shown.get("message")}
    for row in (row for row in rows if row.reason in ("Evicted", "EvictionThresholdMet")):
        texts[row.subject.name if row.subject.kind == "Node" else nodes.get(key_of(row))] = row.message
    for node, text in list(texts.items())[:MAX_EVICTIONS]:
        if message := recognize(text):
            yield Complaint(message._replace(subject=Reference("Node", None, node)), None, None)


def _node(name: str, complaint: Complaint) -> Sighting:
    state = _state(complaint.message, complaint.first_at or NOW)
    return Sighting("Node", None, name, state | {"created_at": complaint.first_at}, True)


def _state(message: Message, since: Moment) -> Fields:
    if message.reason == "Uninitialized":
        return {"taints": ["node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"]}
    if message.reason == "Pressure":
        types = [type_ for type_, words in _PRESSURES.items() if re.search(words, message.text)]
        return {"conditions": [condition(type_, True, since) for type_ in types]} if types else {}
    is_lost = message.reason == "NodeStatusUnknown"
    told = {"status": "Unknown", "reason": message.reason} if is_lost else {"reason": "KubeletNotReady"}
    return {"conditions": [condition("Ready", False, since, message=message.text, **told)]}
