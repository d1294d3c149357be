"""The rules that keep the built-in models readable. References come from DuckDB's own parser."""

import pytest

from analytics.catalog import Catalog
from analytics.empty_models import FILE
from analytics.models import LAYERS, Node, built_in_nodes
from analytics.session import Session
from ingest.lake.layout import Lake
from tests.sql.empty_models import UnskippingBuilder, derived_text
from tests.sql.syntax_trees import branches, parts, tree_of

CATALOG = Catalog()
MODELS = [node for node in built_in_nodes() if node.layer != "macros"]


@pytest.fixture(scope="module")
def trees():
    return {node.name: tree_of(node.text) for node in MODELS}


def tables(tree):
    ctes = {entry["key"] for part in parts(tree) for entry in part.get("cte_map", {}).get("map", ())}
    return {part["table_name"] for part in parts(tree) if part.get("type") == "BASE_TABLE"} - ctes - {"records"}


def output_columns(tree):
    if "select_list" in tree:
        return tree["select_list"]
    return [column for branch in branches(tree) for column in output_columns(branch)]


def test_the_catalog_finds_every_table_that_the_parser_does(trees):
    for node in MODELS:
        found = {name for name in CATALOG.references(node) if CATALOG.nodes[name].layer != "macros"}
        assert found - {"claim_columns"} == tables(trees[node.name]), node.name


def test_a_model_reads_no_later_layer_and_no_other_causes_steps(trees):
    for node in MODELS:
        for source in (CATALOG.nodes[name] for name in tables(trees[node.name])):
            assert LAYERS.index(source.layer) <= LAYERS.index(node.layer), (node.name, source.name)
            if source.layer == "causes" and source.file:
                assert source.is_step and source.file.parent == node.file.parent, (node.name, source.name)
            if source.layer == "staging":
                assert node.layer in ("staging", "daily", "marts"), node.name
            assert source.layer != "marts" or node.layer == "marts", (node.name, source.name)


def test_what_is_merged_over_time_depends_on_no_threshold():
    entities = [node.name for node in MODELS if node.layer == "entities"]

    assert "threshold" not in {node.name for node in CATALOG.plan(entities)}


def test_no_view_needs_a_merge_of_all_history():
    def has_look_back(node):
        return "unfinished" in node.notes

    views = [mart.name for mart in CATALOG.marts if not CATALOG.reads_records(mart)]

    assert [node.name for node in CATALOG.plan(views, has_look_back) if node.layer == "daily"] == []


def test_a_model_says_what_a_row_is_and_names_its_key_and_columns(trees):
    for node in MODELS:
        assert "key" in node.notes, node.name
        if node.layer not in ("contracts", "look_back"):
            assert node.grain.startswith("One row per"), node.name
            assert "STAR" not in [column["class"] for column in output_columns(trees[node.name])], node.name


def test_stages_and_causes_give_the_columns_of_their_contracts(tmp_path):
    with Session(Lake.open(str(tmp_path)), CATALOG) as session:

        def columns(select):
            return {row[0]: row[1] for row in session.connection.execute(f"describe {select}").fetchall()}

        builder = UnskippingBuilder(session, [])
        builder.build(["all_claims", "all_waits"])
        session.connection.execute(f"set search_path = '{builder.schema},main'")
        waits, claims = columns("wait_columns"), columns("claim_columns")
        assert waits.items() <= columns("all_waits").items()
        assert claims.items() <= columns("all_claims").items()
        for stage in filter(lambda node: node.is_stage, MODELS):
            assert set(list(waits)[:9]) <= columns(stage.name).keys(), stage.name
        for cause in filter(lambda node: node.is_cause, MODELS):
            assert set(list(claims)[:7]) <= columns(cause.text).keys() <= claims.keys(), cause.name
            assert set(cause.listed("needs")) <= {"events", "pods", "nodes", "services", "leases", "logs"}, cause.name


def test_what_lets_empty_models_be_skipped_is_current():
    assert FILE.read_text() == derived_text(), "Run `make docs`."


def test_a_word_in_a_comment_does_not_turn_a_view_into_a_table(tmp_path):
    with Session(Lake.create(str(tmp_path)), CATALOG) as session:
        builder = UnskippingBuilder(session, [])
        assert builder.is_view(Node("picked", "marts", "-- The sum over its images.\nselect pod from pod_steps"))
        assert not builder.is_view(Node("counted", "marts", "select count(*) over () from pod_steps"))
