"""The models and macros that come from the settings, the rules, and the set of files."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import msgspec

from analytics import rules
from analytics.models import SQL_FOLDER, Node, name_of
from analytics.settings import Settings
from analytics.sqltext import literal, literal_list
from ingest.errors import UserError
from ingest.records.years import POSSIBLE_YEARS

UNION = "\nunion all by name\n"
# Other SQL depends on these results, so users may add rules but no new result.
_CLOSED_RULES = ("lb_error_class", "lb_outcome", "scheduler_blocker", "log_signal")
_MUTE = "struct(cluster varchar, cause varchar, namespace varchar, culprit varchar, until date)"
_OBJECTIVE = (
    "struct(measure varchar, within_seconds double, target_share double, name varchar, budget_days int,"
    " cluster varchar, namespace varchar, node_pool varchar)"
)


class Window(NamedTuple):
    """The time that the caller asks about."""

    start: datetime | None = None
    end: datetime | None = None
    period_start: datetime | None = None
    """For a report, whose window begins earlier, with the days that it compares with."""


def setting_macros(settings: Settings, window: Window) -> Iterator[Node]:
    whens = " ".join(f"when {literal(name)} then {value}" for name, value in settings.thresholds.items())
    first, last = (datetime(year, 1, 1, tzinfo=UTC) for year in (POSSIBLE_YEARS.start, POSSIBLE_YEARS.stop))
    start = (window.start or datetime(1970, 1, 1, tzinfo=UTC)).astimezone(UTC)
    end = (window.end or datetime(9000, 1, 1, tzinfo=UTC)).astimezone(UTC)
    bodies = {
        "threshold(name)": f"case name {whens} end",
        "mutes()": _list_of(settings.mute, _MUTE),
        "objective_settings()": _list_of(settings.objective, _OBJECTIVE),
        "window_start()": literal(start),
        "period_start()": literal(window.period_start or start),
        "window_end()": literal(end),
        "window_first_day()": literal(start.date()),
        # A dump holds what happened before the day that it was taken.
        "window_last_day()": f"{literal(end.date())} + 7",
        # NULL for Go's zero time, an epoch of 0 and the like: one such object must not break every query.
        "real_time(moment)": f"case when epoch_us(moment) between {first.timestamp():.0f}000000 "
        f"and {last.timestamp():.0f}000000 then moment end",
    }
    for head, body in bodies.items():
        yield Node(head.partition("(")[0], "macros", f"create macro {head} as {body}")


def _list_of(entries: Sequence[msgspec.Struct], type_: str) -> str:
    rows = (f"({', '.join(map(literal, msgspec.structs.astuple(entry)))})" for entry in entries)
    return f"[{', '.join(rows)}]::{type_}[]"


def rule_macros(own_folder: Path | None) -> Iterator[Node]:
    tables = {file.stem: rules.read_rules(file) for file in sorted(SQL_FOLDER.glob("rules/*.csv"))}
    for file in sorted(own_folder.glob("rules/*.csv")) if own_folder else ():
        name, own = name_of(file), rules.read_rules(file)
        built_in = tables.get(name, [])
        rules.check_rules(file, own, {rule.result for rule in built_in} if name in _CLOSED_RULES else None)
        tables[name] = own + built_in
    yield Node(rules.MATCHING_MACRO, "macros", rules.MATCHING_SQL)
    for name, table in tables.items():
        yield from (Node(macro, "macros", sql) for macro, sql in rules.macros_for(name, table).items())


def uniting_models(nodes: Sequence[Node]) -> Iterator[Node]:
    """So that adding a stage, a cause or a risk is adding its file."""
    own, built_in = [node for node in nodes if node.is_own], [node for node in nodes if not node.is_own]
    stages, causes = [node for node in built_in if node.is_stage], [node for node in built_in if node.is_cause]
    unchecked = [node for node in built_in if node.name.endswith("_unchecked")]
    yield _union("all_waits", "waits", "wait_columns", stages)
    yield _union("all_claims", "causes", "(select *, '' as cause_name from claim_columns)", causes)
    yield _union("all_unchecked", "causes", "unchecked_columns", unchecked)
    yield _union("all_risks", "risks", "risk_columns", [node for node in built_in if node.layer == "risks"])
    yield _union("all_own_causes", "causes", "own_cause_columns", [node for node in own if node.layer == "causes"])
    yield _union("all_own_risks", "risks", "risk_columns", [node for node in own if node.layer == "risks"])
    phrases = (f"{literal(node.name.removesuffix('_waits'))}, {literal(node.notes['phrase'])}" for node in stages)
    yield _values("stage_headers", "waits", "stage, phrase", phrases)
    yield _values(
        "cause_headers", "causes", "cause_name, rank, title, needs, gap_seconds, onset_seconds", _cause_headers(causes)
    )


def _union(name: str, layer: str, contract: str, parts: list[Node]) -> Node:
    selects = (f"select * from {part}" for part in (contract, *(node.name for node in parts)))
    return Node(name, layer, UNION.join(selects))


def _values(name: str, layer: str, columns: str, rows: Iterable[str]) -> Node:
    return Node(name, layer, f"select * from (values ({'), ('.join(rows)})) as headers ({columns})")


def _cause_headers(causes: list[Node]) -> Iterator[str]:
    by_name, order = {node.name: node for node in causes}, TopologicalSorter[str]()
    for node in causes:
        order.add(node.name)
        for weaker in node.listed("outranks"):
            if weaker not in by_name:
                raise UserError(f"{node.file}: it outranks {weaker}, which is not a cause.")
            order.add(weaker, node.name)
    try:
        ranked = list(order.static_order())
    except CycleError as error:
        raise UserError(f"These causes outrank each other in a circle: {', '.join(error.args[1][1:])}.") from error
    for rank, name in enumerate(ranked):
        notes, needs = by_name[name].notes, literal_list(by_name[name].listed("needs"))
        title = literal(notes.get("title", name))
        seconds = f"({notes.get('gap', 0)})::double, ({notes.get('onset', 'null')})::double"
        yield f"{literal(name)}, {rank}, {title}, {needs}::varchar[], {seconds}"
