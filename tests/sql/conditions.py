"""Finds the parts of a WHERE clause that can be tried on one of its tables alone."""

import json

import duckdb

from tests.sql.syntax_trees import parts, tree_of

PLAIN_CLASSES = {"COLUMN_REF", "CONSTANT", "COMPARISON", "CONJUNCTION", "OPERATOR", "CAST", "TYPE", "FUNCTION"}
# No macro is among these, so a condition is quick to plan, and depends on no setting.
PLAIN_FUNCTIONS = {"~~", "!~~", "contains", "starts_with", "regexp_matches", "len", "list_contains"}


def simple_conditions(clause, source):
    if not clause:
        return []
    if clause["type"] == "CONJUNCTION_AND":
        return [condition for child in clause["children"] for condition in simple_conditions(child, source)]
    tables = {part.get("alias") or part.get("table_name") for part in parts(source) if "class" not in part}
    is_simple = all(
        part["class"] in PLAIN_CLASSES and part.get("function_name", "len") in PLAIN_FUNCTIONS
        for part in parts(clause)
        if "class" in part
    )
    return [clause] if is_simple and columns_in(clause) and not columns_in(clause) & tables else []


def columns_in(condition):
    return {part["column_names"][0] for part in parts(condition) if part.get("class") == "COLUMN_REF"}


def is_passed_on(query, name):
    """Whether a column of the query that has this name can only be the column of that name in its source."""
    columns = query["select_list"]
    stars = [column for column in columns if column["class"] == "STAR"]
    return (
        len(query["group_sets"]) <= 1
        and not any(column["alias"] == name for column in columns)
        and not any(column["class"] == "FUNCTION" and not column["alias"] for column in columns)
        and not any(
            len(column.get("column_names", ())) > 1 and column["column_names"][-1] == name for column in columns
        )
        and not any(value for star in stars for key, value in star.items() if key.endswith(("_list", "_name")))
        and (bool(stars) or any(column.get("column_names") == [name] for column in columns))
    )


def sql_of(condition):
    query = {"error": False, "statements": [{"node": tree_of("select 1") | {"select_list": [condition]}}]}
    return duckdb.execute("select json_deserialize_sql(?)", [json.dumps(query)]).fetchone()[0].removeprefix("SELECT ")
