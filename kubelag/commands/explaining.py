"""Commands that say what happened."""

from typing import Annotated, Literal

from typer import Argument, Option

from analytics.text import counted
from kubelag.options import (
    FormatOption,
    NamespaceOption,
    ReadOptions,
    WindowOptions,
)
from kubelag.printing import note, note_freshness, print_query

_TABLE_COLUMNS = """
    incident_id, cluster, cause, confidence, status, impact, started_at, ended_at, culprit,
    affected[1] || if(len(affected) > 1, ' +' || len(affected) - 1, '') as affected
"""


def incidents(
    reading: ReadOptions,
    window: WindowOptions,
    open: Annotated[bool, Option(help="Only open incidents.")] = False,
    muted: Annotated[bool, Option(help="Include muted incidents.")] = False,
    namespace: NamespaceOption = None,
    format: FormatOption = "table",
) -> None:
    """List the incidents, open and worst first."""
    from analytics.explaining import tell_unchecked, unchecked_reasons
    from analytics.sqltext import literal

    is_wanted = f"(status = 'open' or not {open}) and ({muted} or not is_muted)"
    is_inside = f"touches_namespace(culprit, incidents.affected, {literal(namespace)})" if namespace else "true"
    with reading.session(window.since, window.until) as session:
        print_query(
            session,
            f"select {_TABLE_COLUMNS if format == 'table' else '*'} from incidents where {is_wanted} and {is_inside}"
            " order by status <> 'open', impact_order(impact), started_at desc, incident_id",
            format,
        )
        [hidden] = session.rows(
            f"select count_if(is_muted and {is_inside}) as muted, count_if({is_wanted} and not {is_inside}) as outside"
            " from incidents"
        )
        if hidden["muted"] and not muted:
            note(f"{counted(hidden['muted'], 'muted incident')} not shown: pass --muted.")
        if hidden["outside"]:
            note(f"{counted(hidden['outside'], 'incident')} outside {namespace} not shown.")
        for line in tell_unchecked(unchecked_reasons(session)):
            note(line)
        note_freshness(session)


def explain(
    target: Annotated[
        str, Argument(metavar="ID|KIND/NAME", help="An incident's id, or an object such as deploy/web or svc/shop/web.")
    ],
    reading: ReadOptions,
    format: Annotated[
        Literal["text", "md"],
        # KUBELAG_FORMAT is for the commands that print rows.
        Option(envvar="KUBELAG_EXPLAIN_FORMAT", help="md: for a post-mortem. Reads KUBELAG_EXPLAIN_FORMAT."),
    ] = "text",
) -> None:
    """Tell one incident or object, with its evidence in time order."""
    from analytics import explaining

    with reading.session() as session:
        if format == "md":
            from analytics.post_mortem import explain_in_markdown

            print(explain_in_markdown(session, target).rstrip())
        else:
            print("\n".join(explaining.explain(session, target)).rstrip())
        note_freshness(session)
