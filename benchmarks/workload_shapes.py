"""The objects around a workload's pods, as an API server sends them."""

from collections.abc import Iterator

from benchmarks.shapes import Plain, Workload, compact, condition

LONG_AGO = 1_750_000_000


def scaled(workload: Workload, replicas: int, ready: int, has_service: bool) -> Iterator[Plain]:
    """The versions that one more or one fewer pod brings."""
    template = f'"template":{{"metadata":{{"labels":{workload.selector}}},"spec":{{{workload.spec}}}}}'
    spec = f'"spec":{{"replicas":{replicas},"selector":{{"matchLabels":{workload.selector}}},{template}}}'
    counts = f'"replicas":{replicas},"readyReplicas":{ready}'
    owner = compact(
        [
            {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "name": workload.name,
                "uid": workload.uid,
                "controller": True,
            }
        ]
    )
    yield _plain(
        workload,
        "ReplicaSet",
        "apps/v1",
        workload.owner,
        f'{spec},"status":{{{counts}}}',
        f'"ownerReferences":{owner},',
    )
    available = condition("Available", True, LONG_AGO, ',"reason":"MinimumReplicasAvailable"')
    yield _plain(
        workload, "Deployment", "apps/v1", workload.name, f'{spec},"status":{{{counts},"conditions":[{available}]}}'
    )
    if has_service:
        service = workload.name.replace("app", "front")
        endpoints = [
            {"addresses": [f"10.244.0.{number % 250}"], "conditions": {"ready": number < ready}}
            for number in range(replicas)
        ]
        labels = f'"labels":{compact({"kubernetes.io/service-name": service})},'
        yield _plain(
            workload,
            "EndpointSlice",
            "discovery.k8s.io/v1",
            f"{service}-x7k2p",
            f'"addressType":"IPv4","endpoints":{compact(endpoints)}',
            labels,
        )


def unchanging(workload: Workload) -> Iterator[Plain]:
    budget = f'"spec":{{"selector":{{"matchLabels":{workload.selector}}}}},"status":{{"disruptionsAllowed":1}}'
    yield _plain(workload, "PodDisruptionBudget", "policy/v1", workload.name, budget)
    claim = f'"spec":{{"storageClassName":"default","volumeName":"pvc-{workload.uid}"}},"status":{{"phase":"Bound"}}'
    yield _plain(workload, "PersistentVolumeClaim", "v1", f"data-{workload.name}", claim)


def _plain(workload: Workload, kind: str, api_version: str, name: str, body: str, metadata: str = "") -> Plain:
    return Plain(
        kind, api_version, workload.namespace, name, f"{workload.uid}-{kind}", body, workload.managed, metadata
    )
