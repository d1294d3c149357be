"""Answers from a fragment of a cluster, which can show a fault and never that there is none."""

import re
from collections.abc import Iterator

from analytics.explaining import tell_incident, tell_unchecked, unchecked_reasons, wrapped
from analytics.session import Row, Session
from analytics.text import counted, duration, listed, one_line
from ingest.files.pastes.shapes import UNNAMED
from ingest.files.record_builder import Summary
from kubelag.commands.importing import WHOLE_DUMP

MAX_TOLD = 10
# Beyond this, saved files are worth the whole report.
MAX_RECORDS = 500
MAX_WHOLE_OBJECTS = 3


def is_fragment(summary: Summary) -> bool:
    return summary.files == 1 and summary.kinds.total() <= MAX_RECORDS and summary.whole_objects <= MAX_WHOLE_OBJECTS


def tell_fragment(session: Session, summary: Summary) -> tuple[str, list[str]]:
    """Returns the verdict, and what follows it."""
    session.builder.build(["incidents", "unchecked_reasons"])
    incidents = session.rows(
        "select * from incidents where not is_muted"
        " order by status <> 'open', status = 'recovered', impact_order(impact), len(affected) desc, started_at"
    )
    waits = session.rows(
        "select * from claimed_waits anti join incident_waits using (cluster, wait_id)"
        " inner join (select cluster, data_end from cluster_spans) using (cluster)"
        " where harm_ended_at is null and (is_open or cause is not null)"
        " qualify row_number() over ("
        "  partition by cause, coalesce(culprit, workload, subject) order by started_at, subject) = 1"
        " order by cause is null, impact_order(impact), started_at, subject"
    )
    for row in (*incidents, *waits):
        # There is no lake to explain from.
        row["next_step"] = row["next_step"] and re.sub(
            r"kubelag explain (\w+/\S+[^\s.])", lambda found: _describe(*found[1].split("/")), row["next_step"]
        )
    lines = [line for row in incidents[:MAX_TOLD] for line in ("", *tell_incident(row | {"suspects": []}))]
    lines += [line for row in waits[:MAX_TOLD] for line in ("", *_tell_wait(row))]
    if rest := len(incidents[MAX_TOLD:]) + len(waits[MAX_TOLD:]):
        lines.append(f"\nAnd {rest} more.")
    if any(UNNAMED in line for line in lines):
        lines.append(f"\n{UNNAMED} stands for a name that the text does not give.")
    if not any(row["status"] != "recovered" for row in incidents) and not waits:
        lines += [*_tell_warnings(session), "", *_tell_what_to_run(summary)]
    if summary.whole_objects and (risks := session.rows("from risks order by risk, subject")):
        lines += ["\nRisks:", *(wrapped(f"{row['risk']}, {row['subject']}: {row['summary']}", "  - ") for row in risks)]
    found = [
        *[counted(len(incidents), "incident")] * bool(incidents),
        *[f"{counted(len(waits), 'wait')} not known to be overdue"] * bool(waits),
    ]
    verdict = f"This text shows {' and '.join(found)}." if found else "Nothing can be concluded from this text."
    return f"{verdict} It is only a part of the cluster.", [*lines, *tell_unchecked(unchecked_reasons(session))]


def _tell_wait(wait: Row) -> Iterator[str]:
    seconds = (wait["known_until"] - wait["started_at"]).total_seconds()
    stage = wait["stage"].replace("_", " ")
    yield one_line(f"{wait['cause'] or 'unknown'}: {wait['subject']}")
    span = f"for {duration(seconds)} as far as it shows" if seconds >= 1 else "for a time that the text does not show"
    is_known = wait["cause"] and not wait["is_unknown"]
    yield wrapped(f"waiting in {stage} {span}; cause {'likely' if is_known else 'unknown'}", "  ")
    if not wait["is_open"]:
        age = duration((wait["data_end"] - wait["known_until"]).total_seconds())
        yield wrapped(f"last reported {age} before the text was saved, so it may be over", "  ")
    if what := wait["summary"] or wait["detail"]:
        yield wrapped(re.sub(r"( for| in) 0 s\b", "", what), "  What:     ")
    yield wrapped(wait["next_step"] if is_known else _describe(*wait["subject"].split("/")), "  Next:     ")


def _tell_warnings(session: Session) -> Iterator[str]:
    warnings = session.rows(f"from events where type = 'Warning' order by last_seen_at desc, message limit {MAX_TOLD}")
    if warnings:
        yield "\nIts Warning Events:"
    yield from (wrapped(f"{row['reason']}: {row['message'][:600]}", "  - ") for row in warnings)
    errors = session.rows(f"from controller_errors order by last_at desc, text limit {MAX_TOLD}")
    if errors:
        yield "\nIts last logged errors:"
    yield from (wrapped(row["text"][:600], "  - ") for row in errors)


def _tell_what_to_run(summary: Summary) -> Iterator[str]:
    if not summary.unwell:
        yield wrapped(f"To settle it, run: {WHOLE_DUMP}")
        return
    names = ["/".join(filter(None, (one.kind, one.namespace, one.name))) for one in summary.unwell]
    yield wrapped(
        f"{listed(names)} {'does' if len(names) == 1 else 'do'} not look healthy, and the text does not say why."
    )
    first = min(names, key=lambda name: not name.startswith("Pod/")).split("/")
    is_workload = first[0] in ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Endpoints")
    of_pods = f"kubectl describe pod {first[-1]}{f' -n {first[1]}' * (len(first) == 3)} | kubelag analyze -"
    yield wrapped(f"To settle it, run: {of_pods if is_workload else _describe(*first)}")


def _describe(kind: str, *names: str) -> str:
    return f"kubectl describe {kind.lower()} {names[-1]}{f' -n {names[0]}' * (len(names) > 1)} | kubelag analyze -"
