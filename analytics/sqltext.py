"""Writes values into SQL, and finds the names in it."""

import re
from collections.abc import Iterable
from datetime import date, datetime

_NOT_CODE = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'", re.DOTALL)
_TABLE = re.compile(r'\W(?:from|join|describe|summarize)\s+(?="?(\w+))')
# These two read the code backwards, since a search that begins with a fixed character is many times quicker.
_FUNCTION, _CTE = re.compile(r"\((\w+)"), re.compile(r"\( sa (\w+)")


def literal(value: str | float | date | None) -> str:
    if value is None:
        return "null"
    if isinstance(value, datetime):
        return f"timestamptz '{value.isoformat()}'"
    if isinstance(value, date):
        return f"date '{value}'"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)


def literal_list(values: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, values))}]"


def code_of(sql: str) -> str:
    """In lower case, without comments and strings."""
    return _NOT_CODE.sub(" ", sql).lower()


def names_in(sql: str) -> set[str]:
    """Every word of the code. Taking a column for a model only builds one model too many."""
    return set(re.findall(r"\w+", code_of(sql)))


def sources_in(sql: str) -> set[str]:
    """The names after `from` and `join`, and those of functions: exact for SQL without comma joins."""
    code = " " + code_of(sql)
    functions, ctes = ({name[::-1] for name in pattern.findall(code[::-1])} for pattern in (_FUNCTION, _CTE))
    return {*_TABLE.findall(code), *functions} - ctes
