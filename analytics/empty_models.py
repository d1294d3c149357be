"""Says which inputs a model needs to have any rows, and what its columns are.

DuckDB takes as long to plan a model that has no rows, and on a small lake most have none. `make docs` derives this
from the SQL. While it is out of date, every model is computed.
"""

from functools import cache

import msgspec

from analytics.catalog import digest
from analytics.models import SQL_FOLDER, built_in_nodes
from analytics.relations import records_sql

FILE = SQL_FOLDER / "empty_models.json"
KIND_PREFIX = "kind:"


class EmptyModel(msgspec.Struct):
    needs: list[list[str]]
    """It has rows only if one input in each of these lists has: `MODEL`, `MODEL where CONDITION` or `kind:KIND`."""
    columns: str


class EmptyModels(msgspec.Struct):
    sql_digest: str
    models: dict[str, EmptyModel]


def sql_digest() -> str:
    return digest([records_sql([]), *(node.text for node in built_in_nodes())])


@cache
def empty_models() -> dict[str, EmptyModel]:
    derived = msgspec.json.decode(FILE.read_bytes(), type=EmptyModels)
    return derived.models if derived.sql_digest == sql_digest() else {}
