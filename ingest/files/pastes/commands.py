"""Reads a prompt's command line, or k9s' title, for the kind, namespace and name that its output lacks."""

import re
from typing import NamedTuple

_KINDS = {
    "Pod": "po pod pods",
    "Node": "no node nodes",
    "Service": "svc service services",
    "Ingress": "ing ingress ingresses",
    "Deployment": "deploy deployment deployments dp",
    "ReplicaSet": "rs replicaset replicasets",
    "StatefulSet": "sts statefulset statefulsets",
    "DaemonSet": "ds daemonset daemonsets",
    "Job": "job jobs",
    "PersistentVolumeClaim": "pvc persistentvolumeclaim persistentvolumeclaims",
    "NodeClaim": "nodeclaim nodeclaims",
    "Endpoints": "ep endpoints",
    "Event": "ev event events",
}
_SPELLINGS = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_PROGRAM = (
    r"(?:sudo +)?(?:watch +)?(?:(?:microk8s|k3s|minikube)[ .])?"
    r"(?:\S{0,80}/)?(?:kubectl(?:\.exe)?|kubecolor|oc|kc|k)(?: --)?"
)
_PROMPT = (
    r"(?:[^\n]{0,160}?(?:[$#%>❯➜»λ✗]|\]) +|[$#>] ?|➜ .{0,80}? |[A-Z][\w' ,]{0,60}? (?:run|ran|running|of|from):? )?"  # noqa: RUF001
)
_COMMAND = re.compile(
    rf" {{0,16}}{_PROMPT}`?{_PROGRAM} +"
    rf"(?P<words>(?:-\S{{1,200}} +(?:\S{{1,200}} +)??){{0,6}}(?:get|describe|events|logs)\b[^\n]{{0,1000}})"
)
# Such as `$ ls` or `me@host:~$ exit`, which ends the output before it.
_OTHER_PROMPT = re.compile(r" {0,16}(?:\$|\[?[\w.-]{1,64}@[\w.-]{1,64}[^\n$#]{0,100}[$#]|PS [^\n>]{1,100}>)(?: |$)")
_K9S_TITLE = re.compile(r"[─ ](?P<view>[A-Za-z]{2,30})\((?P<scope>[\w./:-]{1,400})\)(?:\[\S{1,20}\])? ")
_FLAGS_WITH_VALUES = {"-n", "--namespace", "-o", "--output", "-l", "--selector", "-c", "--container", "--for"}
_FLAGS_WITH_VALUES |= {"--context", "--kubeconfig", "--sort-by", "--field-selector", "--tail", "--since", "-L", "-f"}


class Command(NamedTuple):
    verb: str | None = None
    kind: str | None = None
    namespace: str | None = None
    name: str | None = None
    context: str | None = None


def kind_named(word: str) -> str | None:
    return _SPELLINGS.get(word.partition(".")[0].lower())


def read_command(line: str) -> Command | None:
    if not (match := _COMMAND.match(line)):
        return Command() if _OTHER_PROMPT.match(line) else None
    flags: dict[str, str] = {}
    positional = []
    words = iter(word.strip("'\"`") for word in re.split(r"[|;&>]", match["words"])[0].split())
    for word in words:
        flag, has_value, value = word.partition("=")
        if flag in _FLAGS_WITH_VALUES:
            flags[flag] = value if has_value else next(words, "")
        elif re.fullmatch(r"-n[a-z0-9-]+", word):
            flags["-n"] = word[2:]
        elif not word.startswith("-"):
            positional.append(word)
    verb, first, second, *_ = [*positional, "", "", ""]
    kind, _, name = first.partition("/")
    if verb == "logs":
        kind, name = "pod", name or kind
    namespace = flags.get("-n") or flags.get("--namespace")
    # The rows of a kind that kubelag does not use may look like those of one that it does.
    other_kind = kind if verb == "get" and kind != "all" and _as_name(kind) else None
    context = flags.get("--context") or flags.get("--kubeconfig")
    known_kind = None if "," in kind else kind_named(kind)
    return Command(verb, known_kind or other_kind, _as_name(namespace), _as_name(name or second), context)


def read_title(line: str) -> Command | None:
    if not (title := _K9S_TITLE.search(line[:600])):
        return None
    namespace, _, name = title["scope"].partition(":")[0].partition("/")
    if title["view"] in ("Describe", "Logs", "YAML"):
        return Command(title["view"].lower(), None, *((namespace, name) if name else (None, namespace)))
    return Command("get", kind_named(title["view"]), None if namespace in ("all", "-") else namespace)


def _as_name(word: str | None) -> str | None:
    """Not a shell variable, or a placeholder."""
    return word if word and re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,252}", word) else None
