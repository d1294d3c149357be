"""The SQL that reads a lake's record files, and that defines the views for other DuckDB clients."""

import json
from collections.abc import Callable, Container, Mapping, Sequence
from typing import cast

from analytics.catalog import Catalog
from analytics.models import Node
from analytics.rules import MATCHING_MACRO
from analytics.sqltext import literal, literal_list
from ingest.lake.layout import RECORDS, DataFile, Lake, cluster_folder
from ingest.records.schema import Shape, columns, sql_type

NEEDS_EXTENSION = "This lake is in an object store: DuckDB needs its own extension (httpfs, azure) and a secret for it."

# Hive partitioning would also take a column from a folder above the lake, such as `kind=prod`.
_PARTITION = r"""
    url_decode(regexp_extract(filename, 'cluster=([^/]+)/day=[^/]+/[^/]+$', 1)) as cluster,
    regexp_extract(filename, 'day=([^/]+)/[^/]+$', 1)::date as day
"""


def records_sql(urls: list[str]) -> str:
    """With the schema given, files from before a field was added read as NULL there."""
    types = {name: sql_type(shape) for name, shape in columns().items()}
    if not urls:
        nulls = ", ".join(f"null::{type_} as {name}" for name, type_ in types.items())
        return f"select {nulls}, null::varchar as cluster, null::date as day where false"
    schema = ", ".join(
        f"'{name}': {{name: '{name}', type: '{type_}', default_value: null}}" for name, type_ in types.items()
    )
    files = f"read_parquet({literal_list(urls)}, hive_partitioning = false, schema = map {{{schema}}})"
    return f"select {', '.join(types)}, {_PARTITION} from {files}"


def files_sql(files: Sequence[DataFile], url: Callable[[str], str]) -> str:
    """In place of a file that cannot be read stands a record which says that its time was lost."""
    select = records_sql([url(file.path) for file in files if not file.loss])
    lost = [
        f"({literal(file.path)}, {literal(file.loss.since)}, {literal(file.loss.until)}, "
        f"{literal(f'The lake file {file.path} is {file.loss.reason}.')})"
        for file in files
        if file.loss
    ]
    if not lost:
        return select
    subject = "{'metadata': {'name': '*'}, 'state': 'lost', 'since': since, 'message': message}"
    return (
        f"{select} union all by name select 'Coverage' as kind, until as observed_at, 'inferred' as origin,"
        f" true as is_approximate, {subject}::{sql_type(columns()['object'])} as object, {_PARTITION}"
        f" from (values {', '.join(lost)}) as lost(filename, since, until, message)"
    )


def values_sql(values: Sequence[bytes]) -> str:
    """The rows that these records would have in the lake."""
    shape = columns() | {"cluster": "varchar"}
    shape["object"] = {"kind": "varchar", **cast("dict[str, Shape]", shape["object"])}
    texts = literal_list(value.decode() for value in values)
    parsed = (
        f"select unnest(from_json(text, {literal(json.dumps(shape))})) from unnest({texts}::varchar[]) as texts(text)"
    )
    return f"select * replace (object.kind as kind), observed_at::date as day from ({parsed})"


def macros_script(lake: Lake, catalog: Catalog) -> str:
    """What `views_script` builds on."""
    macros_and_staging = catalog.plan(
        node.name for node in catalog.nodes.values() if node.layer in ("macros", "staging") and not node.is_own
    )
    statements = ["set TimeZone = 'UTC'"]
    if "://" in lake.store.location:
        statements[0] = f"-- {NEEDS_EXTENSION}\n{statements[0]}"
    # Binding a view lists its files, so the views are made over an empty stand-in.
    statements.append(f"create or replace view records as {records_sql([])}")
    for node in macros_and_staging:
        if node.name == MATCHING_MACRO:
            # Likewise, binding a macro compiles its patterns.
            statements.append(f"create or replace macro {MATCHING_MACRO}(text, pattern) as null::boolean")
        elif node.layer == "macros":
            statements.append(_replacing(node))
        else:
            statements.append(f"create or replace view {node.name} as\n{node.text}\n")
    return "".join(f"{statement};\n" for statement in statements)


def views_script(
    lake: Lake, cluster: str | None, catalog: Catalog, copies: Mapping[str, list[str]] | None = None
) -> str:
    """`copies` are the Parquet files of models that are not to be computed."""
    folder = f"cluster={cluster_folder(cluster)}" if cluster else "cluster=*"
    files = [file for day in lake.live_files(cluster).values() for file in day]
    statements = []
    for mart in catalog.marts:
        if copies and mart.name in copies:
            select = f"from read_parquet({literal_list(copies[mart.name])}, hive_partitioning = false)"
        else:
            select = _standalone(mart, catalog, copies or {})
        statements.append(f'create or replace view "{mart.public_name}" as {select}')
        statements.append(f'comment on view "{mart.public_name}" is {literal(mart.grain)}')
    statements.append(_replacing(catalog.nodes[MATCHING_MACRO]))
    if any(file.loss for file in files):
        statements.append(f"create or replace view records as {files_sql(files, lake.store.url)}")
    elif files:
        glob = lake.store.url(f"{RECORDS}/{folder}/day=*/*.parquet")
        statements.append(f"create or replace view records as {records_sql([glob])}")
    return "".join(f"{statement};\n" for statement in statements)


def _replacing(macro: Node) -> str:
    return macro.text.replace("create macro", "create or replace macro", 1)


def _standalone(mart: Node, catalog: Catalog, copies: Container[str]) -> str:
    """Carries the models that it needs as CTEs: views on views would be expanded once for each use."""
    needed = catalog.plan([mart.name], lambda node: node.name in copies)
    steps = [node for node in needed if node.is_own or not (node.name in copies or node.layer in ("macros", "staging"))]
    ctes = ",\n".join(
        f"{node.name} as {'' if node is mart else 'materialized '}(\n{catalog.sql_of(node)}\n)" for node in steps
    )
    return f"with\n{ctes}\nselect * from {mart.name}"
