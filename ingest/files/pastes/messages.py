"""Recognizes the message of an Event in a bare error or a log line, by how its writer words it."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ingest.records.parts import Reference

MAX_MESSAGE = 4000

# Each message starts where its pattern matches. The first that matches wins.
_WORDINGS = [
    (target.partition(" ")[0], target.partition(" ")[2], re.compile(pattern, re.I))
    for target, pattern in [
        ("Service SyncLoadBalancerFailed", r"Error (syncing|creating) load balancer|failed to ensure load ?balancer"),
        ("Service UpdateLoadBalancerFailed", r"Error (while )?updating load balancer|failed to update load balancer"),
        ("Service AllocationFailed", r"Failed to allocate IP for"),
        ("Ingress FailedBuildModel", r"Failed build model due to"),
        ("Ingress FailedDeployModel", r"Failed deploy model due to"),
        ("Ingress Sync", r"Error (syncing to GCP|during sync)"),
        ("ReplicaSet FailedCreate", r'Error creating: |pods? "[\w.-]{0,253}" is forbidden'),
        ("Pod FailedScheduling", r"\d{1,6}/\d{1,6} nodes are available|no nodes available to schedule"),
        ("Pod FailedScheduling", r"Failed to schedule pod,|running PreBind plugin"),
        ("Pod FailedScheduling", r"pod has unbound (immediate )?PersistentVolumeClaims"),
        ("Pod FailedScheduling", r"Could not schedule pod, "),
        ("Pod NotTriggerScaleUp", r"pod didn't trigger scale-up"),
        ("Pod NetworkNotReady", r"network is not ready: "),
        ("Pod FailedCreatePodSandBox", r"Failed (to )?create (pod sandbox|a sandbox for pod)"),
        ("Pod FailedCreatePodSandBox", r'failed to "(CreatePodSandbox|SetupNetwork)" for|Failed to create sandbox for'),
        (
            "Pod FailedCreatePodSandBox",
            r"(Create|Run)PodSandbox (for|from) .{1,400} failed|Error adding pod to network",
        ),
        ("Pod FailedCreatePodSandBox", r"failed to set ?up (network for sandbox|sandbox container|pod )"),
        ("Pod FailedCreatePodSandBox", r"(?:add cmd: )?failed to assign an IP address to container"),
        ("Pod Failed", r"Failed to pull image"),
        ("Pod BackOff", r"Back-off (pulling image|restarting failed container)"),
        ("Pod FailedAttachVolume", r'AttachVolume\.\w{1,20} failed|Multi-Attach error for volume "'),
        ("Pod FailedMount", r"MountVolume\.\w{1,20} failed|Unable to (attach or )?mount volumes"),
        ("Pod Failed", r'Error: (secret|configmap) "[\w.-]{1,253}" not found'),
        ("Pod Failed", r"Error: (couldn't find key|container has runAsNonRoot)"),
        ("Pod Failed", r"Error: failed to (start container|create containerd (task|container)|generate container)"),
        ("Pod Unhealthy", r"(Liveness|Readiness|Startup) probe (failed|errored):"),
        ("PersistentVolumeClaim FailedBinding", r"no persistent volumes available for this claim"),
        ("PersistentVolumeClaim ProvisioningFailed", r"failed to provision volume"),
        ("PersistentVolumeClaim ProvisioningFailed", r'storageclass\.storage\.k8s\.io "[\w.-]{1,253}" not found'),
        ("PersistentVolumeClaim ExternalProvisioning", r"waiting for a volume to be created"),
        ("Node NetworkNotReady", r"(container )?runtime network not ready|NetworkPluginNotReady"),
        ("Node NetworkNotReady", r"cni (plugin not initialized|config uninitialized|config load failed)"),
        ("Node NetworkNotReady", r"Unable to update cni config"),
        ("Node KubeletNotReady", r"PLEG is not healthy: pleg was last seen|failed to run Kubelet"),
        ("Node KubeletNotReady", r"container runtime (is down|sanity check failed|not ready)"),
        ("Node KubeletNotReady", r"Failed to start ContainerManager|Failed to initialize CSINode"),
        ("Node NodeStatusUnknown", r"Kubelet (stopped|never) post(ing|ed) node status"),
        (
            "Node Pressure",
            r"The node (was low on resource|had condition): |Attempting to reclaim|kubelet has disk pres",
        ),
        ("Node Pressure", r"node has conditions: \[|must evict pod\(s\) to reclaim"),
        ("Node Uninitialized", r"error syncing '\S{1,253}': failed to get (instance metadata|provider ID|node modif)"),
        ("Node Uninitialized", r"waiting for removal of node\.cloudprovider\.kubernetes\.io/uninitialized"),
        ("Node KubeletNotReady", r"Node became not ready"),
        # Since 0.28, Karpenter names the claim, and the models read such a line.
        ("NodeClaim ScaleUpFailed", r'launching (machine|node), creating (?!.*"(machine|nodeclaim)":)'),
        ("ConfigMap ScaleUpFailed", r"Failed adding \d{1,9} nodes .{0,60}to group|Scale-up timed out for node group"),
        ("Node FailedDraining", r"error when evicting pod|Cannot evict pod as it would violate"),
    ]
]
_PULL_ERROR = (
    r"failed to resolve reference|pull access denied for|manifest for \S{1,300} not found|trying and failing to pull"
    r"|toomanyrequests: You have reached|PullImage .{0,300}failed"
)
_CONTAINER_ERROR = (
    r"OCI runtime create failed|(?<=[rR]eason: )OOMKilled|(?<=with )(CreateContainer(Config)?|RunContainer)Error: "
)
_CNI_ERROR = (
    r"plugin type=\S{1,100} (name=\S{1,100} )?failed \(add\)|failed to allocate for range \d"
    r"|no available IP(/Prefix)? addresses|loadFlannelSubnetEnv failed"
)
# What the kubelet, containerd and controllers log, which the Event would begin with these words.
_LOGGED = [
    ("Pod", "Failed", "Failed to pull image: ", re.compile(r"failed to pull and unpack image|(?<=ErrImagePull: )")),
    ("Pod", "Failed", "Failed to pull image: ", re.compile(_PULL_ERROR)),
    ("Pod", "FailedCreatePodSandBox", "Failed to create pod sandbox: ", re.compile(r"(?<=CreatePodSandboxError: )")),
    ("Pod", "FailedCreatePodSandBox", "Failed to create pod sandbox: ", re.compile(_CNI_ERROR)),
    ("Pod", "FailedScheduling", "Failed to schedule pod, ", re.compile(r'(?<="error":")(?=incompatible with node)')),
    ("Pod", "Failed", "Error: ", re.compile(_CONTAINER_ERROR)),
    ("Pod", "FailedAttachVolume", "AttachVolume.Attach failed: ", re.compile(r"Could not attach volume")),
    ("PersistentVolumeClaim", "ProvisioningFailed", "failed to provision: ", re.compile("[Cc]ould not create volume")),
    ("Service", "AllocationFailed", "Failed to allocate IP: ", re.compile(r'(?<="error":")(?=.*"op":"allocateIP)')),
    ("Ingress", "FailedDeployModel", "", re.compile(r'(?<="namespace":"","error":")')),
    ("Pod", "BackOff", "Back-off restarting failed container: ", re.compile(r"back-off \w{1,10} restarting failed")),
    (
        "ReplicaSet",
        "FailedCreate",
        "Error creating: ",
        re.compile(r"failed calling webhook|admission webhook \S{1,260} denied"),
    ),
]
_CLOUD_ERROR = re.compile(
    r"(?=.*(?:load ?balanc|\bELB|forwarding.?rule|public ?ip|target.?(?:group|pool)|subnet|backend.?service"
    r"|url.?map|IN_USE_ADDRESSES|security ?group|floating ?ip|frontend ?ip))"
    r"(?=.*(?:error|fail|exceed|denied|limit))",
    re.I,
)
_NEXT_KEY = re.compile(r'"{1,4}(?: (?:pod|podUID|image|node|logger)=|[,}] ?(?:"\w+":|$)|$)')
_NAME = r"[a-z0-9][a-z0-9.-]{0,251}[a-z0-9]"
_SUBJECTS = {
    "Pod": [
        rf'\b(?:[Pp]od[= ]"?|Successfully assigned )(?P<namespace>{_NAME})/(?P<name>{_NAME})',
        rf'(?:\b[Pp]od[= ]"?|\(")(?P<name>{_NAME})_(?P<namespace>{_NAME})',
        rf"Metadata\{{Name:(?P<name>{_NAME}),Uid:[\w-]{{0,64}},Namespace:(?P<namespace>{_NAME})",
        rf'container "{_NAME}" in pod "(?P<name>{_NAME})"',
        rf'"Pod":\{{"name":"(?P<name>{_NAME})","namespace":"(?P<namespace>{_NAME})"',
        rf"pod \((?P<name>{_NAME})\) failed to fit",
        rf'network for pod "(?P<name>{_NAME})"|Successfully assigned (?P<old>{_NAME}) to',
    ],
    "Service": [rf'(?:[Ss]ervice[ =(]"?|IP for ")(?P<namespace>{_NAME})/(?P<name>{_NAME})'],
    "Ingress": [
        rf'[Ii]ngress:?[ =]"?(?P<namespace>{_NAME})/(?P<name>{_NAME})',
        rf'"name":"(?P<name>{_NAME})","namespace":""',
    ],
    "ReplicaSet": [rf'pods "(?P<name>{_NAME}-[a-z0-9]*\d[a-z0-9]*?)-(?:[a-z0-9]{{5}})?" is forbidden'],
    "Node": [
        rf"\bNode (?P<name>{_NAME}) (?:status is now|event:)",
        rf"""(?:drain(?:ing)? node "|error syncing ')(?P<name>{_NAME})["']""",
    ],
}
# How controllers log the Events that they write.
_LOGGED_SUBJECT = re.compile(
    rf'[{{,]"?kind"?:"(?P<kind>\w{{1,63}})", ?"?namespace"?:"(?P<namespace>{_NAME})", ?'
    rf'"?name"?:"(?P<name>{_NAME})"',
    re.I,
)
_KINDS_BY_REASON = [
    ("Service", r".*LoadBalancer.*|AllocationFailed|IPAllocated|nodeAssigned"),
    ("Ingress", r"Failed(Build|Deploy)Model|SuccessfullyReconciled|Sync|Translate|IPChanged"),
    ("Node", r"Node(Has|Not|Ready|Alloc|Sched).*|Starting|RegisteredNode|Rebooted|EvictionThresholdMet"),
    ("Node", r"ImageGCFailed|FreeDiskSpaceFailed|InvalidDiskCapacity|SystemOOM"),
    ("ReplicaSet", r"(Failed|Successful)(Create|Delete)"),
    ("Deployment", r"ScalingReplicaSet"),
    ("PersistentVolumeClaim", r".*Provisioning.*|FailedBinding|WaitFor(FirstConsumer|PodScheduled)"),
    ("NodeClaim", r"InsufficientCapacityError|NodeClassNotReady"),
]


class Message(NamedTuple):
    subject: Reference
    reason: str
    text: str


@dataclass
class Complaint:
    """One message, however often it was logged."""

    message: Message
    first_at: datetime | None
    last_at: datetime | None
    count: int = 0

    @property
    def tells_a_state(self) -> bool:
        """Of a node. Any other stands for an Event."""
        return self.message.subject.kind == "Node" and self.message.reason != "FailedDraining"


def recognize(line: str) -> Message | None:
    # Go quotes an error again each time that it wraps it.
    text = re.sub(r'\\{1,7}"', '"', line[:MAX_MESSAGE])
    for kind, reason, pattern in _WORDINGS:
        if match := pattern.search(text):
            return Message(subject_in(kind, text), reason, _from(text, match.start()))
    for kind, reason, words, pattern in _LOGGED:
        if match := pattern.search(text):
            return Message(subject_in(kind, text), reason, words + _from(text, match.start()))
    # The models count this reason only if they know the error.
    return Message(subject_in("Service", text), "PastedError", text.strip()) if _CLOUD_ERROR.match(text) else None


def subject_in(kind: str, text: str) -> Reference:
    if logged := _LOGGED_SUBJECT.search(text):
        return Reference(logged["kind"], logged["namespace"], logged["name"])
    for pattern in _SUBJECTS.get(kind, ()):
        if match := re.search(pattern, text):
            found = match.groupdict()
            return Reference(kind, found.get("namespace"), found["name"] or found.get("old"))
    return Reference(kind)


def kind_with_reasons(reasons: list[str]) -> str:
    """A node's pods are told `NodeNotReady` too."""
    kinds = [next((kind for kind, pattern in _KINDS_BY_REASON if re.fullmatch(pattern, one)), "Pod") for one in reasons]
    return "Pod" if {"Scheduled", "Pulled", "FailedScheduling"} & set(reasons) else max(kinds, key=kinds.count)


def _from(text: str, start: int) -> str:
    """Up to the next key of a structured log line, or the end of a span of code."""
    before, rest = text[:start], text[start:].strip().lstrip('"').replace('" networkReady="', ": ")
    if before.endswith("message: '"):
        return rest.removesuffix("'").replace("''", "'")
    if before.count("`") % 2:
        return rest.partition("`")[0]
    if before.endswith("**"):
        return rest.partition("**")[0]
    rest = _NEXT_KEY.split(rest)[0] if '="' in before or '":' in before or before.endswith('"') else rest
    # The kubelet logs its errors as a list.
    return rest[:-1] if rest.endswith(("]", "}")) and not re.search(r"[\[{]", rest) else rest
