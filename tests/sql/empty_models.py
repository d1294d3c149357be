"""Derives sql/empty_models.json from the SQL: `python -m tests.sql.empty_models`."""

import json
import tempfile
from functools import cache
from itertools import product

from analytics.builders import Builder
from analytics.catalog import Catalog
from analytics.database import Database
from analytics.empty_models import FILE, KIND_PREFIX, sql_digest
from ingest.lake.layout import Lake
from tests.sql.conditions import columns_in, is_passed_on, simple_conditions, sql_of
from tests.sql.syntax_trees import branches, tree_of


class UnskippingBuilder(Builder):
    def _lacks_input(self, name):
        return False


def simplest(needs):
    unique = list(dict.fromkeys(needs))
    return [inputs for inputs in unique if not any(other < inputs for other in unique)]


def either(alternatives):
    needs = [frozenset()]
    for alternative in alternatives:
        # Leaving some out only makes it skip less.
        needs = simplest(first | second for first, second in product(needs, alternative))[:6]
    return needs


def needs_of_query(query, ctes, conditions=()):
    """Sets of inputs, of each of which one must have rows. What is not understood needs nothing.

    `conditions` are those that the query's reader puts on its rows.
    """
    for entry in query.get("cte_map", {}).get("map", ()):
        body = entry["value"].get("query_node") or entry["value"]["query"]["node"]
        ctes = ctes | {entry["key"]: (body, ctes | {entry["key"]: None} if is_recursive(body) else ctes)}
    if is_recursive(query):
        return needs_of_query(query["left"], ctes)
    if query["type"] == "SET_OPERATION_NODE":
        return either(needs_of_query(branch, ctes) for branch in branches(query))
    if query["type"] != "SELECT_NODE" or may_aggregate_all_rows(query):
        return []
    source = query["from_table"]
    passed = [condition for condition in conditions if all(is_passed_on(query, name) for name in columns_in(condition))]
    return needs_of_source(source, ctes, [*passed, *simple_conditions(query["where_clause"], source)])


def is_recursive(query):
    return query["type"] == "RECURSIVE_CTE_NODE"


def may_aggregate_all_rows(query):
    """Such a query gives one row from none. It cannot select a plain column."""
    aliases = {column["alias"] for column in query["select_list"]}
    return not query["group_expressions"] and not any(
        column["class"] == "STAR"
        or (column["class"] == "COLUMN_REF" and column["column_names"][0] not in aliases - {column["alias"]})
        for column in query["select_list"]
    )


def needs_of_source(source, ctes, conditions):
    if source.get("column_name_alias"):
        conditions = []
    if source["type"] == "BASE_TABLE":
        name = source["table_name"]
        if name in ctes:
            return needs_of_query(*ctes[name], conditions) if ctes[name] else []
        if name in ("records", "stg_records"):
            return [inputs for condition in conditions for inputs in kinds_allowed(condition)]
        own = [
            sql_of(condition) for condition in conditions if columns_in(condition) <= columns_of_models()[name].keys()
        ]
        return [frozenset([f"{name} where {' and '.join(own)}" if own else name])]
    if source["type"] == "SUBQUERY":
        return needs_of_query(source["subquery"]["node"], ctes, conditions)
    if source["type"] != "JOIN":
        return []
    if source["join_type"] not in ("INNER", "SEMI", "LEFT", "ANTI"):
        return either(needs_of_source(side, ctes, []) for side in branches(source))
    left = needs_of_source(source["left"], ctes, conditions)
    if source["join_type"] in ("LEFT", "ANTI"):
        return left
    return simplest(left + needs_of_source(source["right"], ctes, conditions if source["join_type"] == "INNER" else []))


def kinds_allowed(condition):
    type_ = condition["type"]
    if type_ == "CONJUNCTION_AND":
        return [inputs for child in condition["children"] for inputs in kinds_allowed(child)]
    if type_ == "CONJUNCTION_OR":
        return either(map(kinds_allowed, condition["children"]))
    if type_ in ("COMPARE_EQUAL", "COMPARE_IN"):
        column, *values = branches(condition)
        if column.get("column_names") == ["kind"] and all(value["class"] == "CONSTANT" for value in values):
            return [frozenset(KIND_PREFIX + value["literal"]["text"] for value in values)]
    return []


@cache
def columns_of_models():
    catalog = Catalog()
    with tempfile.TemporaryDirectory() as folder, Database(Lake.open(folder), catalog) as database:
        builder = UnskippingBuilder(database, [])
        return {
            name: {row[0]: row[1] for row in database.connection.execute(f"describe {builder.table(name)}").fetchall()}
            for name, node in sorted(catalog.nodes.items())
            if node.layer != "macros"
        }


def derived_text():
    nodes, lines = Catalog().nodes, []
    for name, types in columns_of_models().items():
        if needs := needs_of_query(tree_of(nodes[name].text), {}):
            columns = ", ".join(f'"{column}" {type_}' for column, type_ in types.items())
            lines.append(f'"{name}": {json.dumps({"needs": list(map(sorted, needs)), "columns": columns})}')
    return f'{{"sql_digest": "{sql_digest()}", "models": {{\n' + ",\n".join(lines) + "\n}}\n"


if __name__ == "__main__":
    FILE.write_text(derived_text())
