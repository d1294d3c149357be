import json
import os

import pytest
import yaml

from ingest.files import cursor, yaml_documents
from ingest.files.importer import import_files
from tests import objects
from tests.scenario import at

EVENT = objects.event("Pod/shop/web", "Noted", "naïve ✓", at(60)) | {"apiVersion": "v1"}
ITEMS = [objects.pod("web") | {"apiVersion": "v1"}, objects.node("a", at(0)) | {"apiVersion": "v1"}, EVENT]
KINDLESS = [{key: value for key, value in item.items() if key != "kind"} for item in ITEMS]
LIST = {"apiVersion": "v1", "items": ITEMS, "kind": "List", "metadata": {}}
NAMES = ["Pod/web", "Node/a", f"Event/{EVENT['metadata']['name']}"]


def as_json(value, indent=4):
    return json.dumps(value, indent=indent, ensure_ascii=False) + "\n"


FORMS = {
    "list": as_json(LIST),
    "one line": as_json(LIST, None),
    "array": as_json(ITEMS),
    "documents": "".join(map(as_json, ITEMS)),
    "documents with nothing between": "".join(map(json.dumps, ITEMS)),
    "lines": "".join(as_json(item, None) for item in ITEMS),
    "no kinds": as_json({"items": KINDLESS}),
    "typed lists": "".join(
        as_json({"kind": f"{item['kind']}List", "items": [bare]}) for item, bare in zip(ITEMS, KINDLESS, strict=True)
    ),
    "watch output": "".join(as_json({"type": "ADDED", "object": item}) for item in ITEMS),
    "after a prompt and a warning": "$ kubectl get all -o json\nWarning: v1 Endpoints is deprecated\n" + as_json(LIST),
    "yaml list": yaml.safe_dump(LIST, allow_unicode=True),
    "yaml array": yaml.safe_dump(ITEMS),
    "yaml documents": "# saved\n" + yaml.safe_dump_all(ITEMS, explicit_start=True),
    "yaml after a prompt": "$ kubectl get all -o yaml\n" + yaml.safe_dump(LIST),
    "yaml in flow style": yaml.safe_dump(LIST, default_flow_style=True, explicit_start=True),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_form_gives_the_same_records_however_it_was_saved(read, form, encoding, newline):
    imported = read(FORMS[form].replace("\n", newline).encode(encoding), name="misleading.csv")

    assert imported.names == NAMES
    assert imported == read(FORMS["list"])


@pytest.mark.parametrize("form", ["list", "one line", "yaml list", "yaml array"])
def test_a_list_larger_than_the_buffer_is_read_piece_by_piece(read, monkeypatch, form):
    monkeypatch.setattr(cursor, "CHUNK_CHARACTERS", 64)
    monkeypatch.setattr(yaml_documents, "WHOLE_DOCUMENT_CHARACTERS", 64)
    pods = [objects.pod(f"pod-{number}") | {"apiVersion": "v1"} for number in range(1200)]
    value = pods if form == "yaml array" else LIST | {"items": pods}
    text = yaml.safe_dump(value) if "yaml" in form else as_json(value, 4 if form == "list" else None)

    assert read(text).names == [f"Pod/pod-{number}" for number in range(1200)]


def test_both_event_apis_give_the_same_record(read):
    names = {"involvedObject": "regarding", "message": "note", "source": "deprecatedSource", "count": "deprecatedCount"}
    names |= {"firstTimestamp": "deprecatedFirstTimestamp", "lastTimestamp": "deprecatedLastTimestamp"}
    newer = {names.get(key, key): value for key, value in EVENT.items()} | {"apiVersion": "events.k8s.io/v1"}
    recorded = as_json({"observed_at": objects.stamp(at(60)), "type": "ADDED", "object": newer}, None)

    for text in (as_json(newer), recorded):
        assert read(text).objects("Event")[0] | {"apiVersion": "v1"} == read(as_json(EVENT)).objects("Event")[0]


def test_the_capture_time_is_the_flag_else_the_newest_time_else_the_files(read, tmp_path):
    assert {record["observed_at"] for record in read(FORMS["list"])} == {objects.stamp(at(60))}
    assert {record["observed_at"] for record in read(FORMS["list"], captured_at=at(99))} == {objects.stamp(at(99))}
    timeless = tmp_path / "pod.json"
    timeless.write_text(as_json(ITEMS[0]))
    os.utime(timeless, (0, at(7).timestamp()))
    imported = type(read(""))()
    import_files([str(timeless)], "test", imported)
    assert [(record["observed_at"], record["is_approximate"]) for record in imported] == [(objects.stamp(at(7)), True)]


def test_a_capture_time_before_the_data_is_pointed_out(read):
    assert read(FORMS["list"], captured_at=at(-3600)).summary.later_time == at(60)
    assert read(FORMS["list"], captured_at=at(99)).summary.later_time is None


def test_secrets_config_maps_and_namesakes_from_other_groups_are_never_stored(read):
    others = [
        {"kind": "Secret", "metadata": {"name": "a"}, "data": {"k": "Pl4nted"}},
        {
            "kind": "ConfigMap",
            "metadata": {"name": "b"},
            "data": {"log": objects.klog_line(at(0), "Pl4nted"), "pod": as_json(ITEMS[0])},
        },
        {"kind": "Node", "apiVersion": "longhorn.io/v1beta2", "metadata": {"name": "c"}},
        {"kind": "Event", "apiVersion": "audit.k8s.io/v1", "metadata": {"name": "d"}},
    ]
    for text in (as_json(LIST | {"items": others}), yaml.safe_dump_all(others)):
        imported = read(text)

        assert imported == []
        assert imported.skipped == {
            "Secret, which is never stored": 1,
            "ConfigMap, which is never stored": 1,
            "object of a kind that kubelag does not use": 2,
        }


@pytest.mark.parametrize(
    ("text", "names", "reason"),
    [
        (FORMS["lines"].replace('"kind": "Node"', '"kind": Node', 1), [NAMES[0], NAMES[2]], "broken JSON"),
        (as_json(ITEMS[0], None)[:50] + "\n" + FORMS["lines"], NAMES, "broken JSON"),
        (FORMS["list"].replace('"kind": "Node"', '"kind": Node', 1), [NAMES[0], NAMES[2]], "broken JSON"),
        (FORMS["list"][: FORMS["list"].index("naïve")], NAMES[:2], "cut off"),
        (FORMS["list"].replace('"count": 1', '"count": "many"'), NAMES[:2], "malformed Event"),
        (FORMS["yaml list"].replace("kind: Node", "kind: [Node"), [NAMES[0], NAMES[2]], "broken YAML"),
        ('{"a":' + "[" * 100_000 + "\n\n" + FORMS["lines"], NAMES, "nests too deeply"),
        ("apiVersion: " + "[" * 100_000 + "\n---\n" + FORMS["yaml list"], NAMES, "nest"),
        (
            "metadata: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            [],
            "aliases expand",
        ),
        (FORMS["lines"].replace("naïve", "\\ud800"), NAMES[:2], "Unicode"),
    ],
    ids=range(10),
)
def test_one_bad_piece_is_reported_and_never_stops_the_rest(read, text, names, reason):
    imported = read(text)

    assert imported.names == names
    assert any(reason in told for told in imported.skipped), imported.skipped


def test_an_exporters_own_log_lines_and_kubectls_errors_are_told_from_its_events(read):
    own = '{"level":"warn","time":"2026-03-10T10:00:00Z","message":"Event discarded"}\n'
    imported = read(
        {"events.json": own + as_json(KINDLESS[2], None), "failed.json": "error: pods not found\n", "empty": ""}
    )

    assert sorted(imported.names) == [NAMES[2], "Log/events"]
    assert imported.skipped == {"a message from kubectl in place of its output": 1, "empty file": 1}


def otlp(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": otlp(item)} for key, item in value.items()]}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value} if value else {}


def opentelemetry_export():
    attributes = {
        "k8s.event.reason": "BackOff",
        "k8s.event.count": 5,
        "k8s.namespace.name": "shop",
        "k8s.event.start_time": "2026-03-10 10:00:00 +0000 UTC",
    }
    flattened = {
        "attributes": otlp(attributes)["kvlistValue"]["values"],
        "body": otlp("restarting"),
        "severityText": "Warning",
    }
    records = [
        flattened | {"timeUnixNano": str(int(at(30).timestamp()) * 10**9)},
        {"body": otlp({"type": "ADDED", "object": EVENT})},
    ]
    resource = {"attributes": otlp({"k8s.object.kind": "Pod", "k8s.object.name": "api"})["kvlistValue"]["values"]}
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}


def test_both_opentelemetry_receivers_are_read(read):
    first, second = read(as_json(opentelemetry_export(), None)).objects("Event")

    assert (first["involvedObject"], first["count"], first["type"]) == (
        {"kind": "Pod", "namespace": "shop", "name": "api"},
        5,
        "Warning",
    )
    assert (first["firstTimestamp"], first["lastTimestamp"]) == (objects.stamp(at(0)), objects.stamp(at(30)))
    assert second == read(as_json(EVENT)).objects("Event")[0]


@pytest.mark.parametrize("chunk", [300, 5_000, 1 << 20])
def test_a_broken_line_of_a_recording_is_named_by_its_number(read, monkeypatch, chunk):
    monkeypatch.setattr(cursor, "CHUNK_CHARACTERS", chunk)
    monkeypatch.setattr("ingest.files.paste_reader.MAX_PASTE_CHARACTERS", 0)
    pods = [objects.pod(f"web-{number}") | {"apiVersion": "v1"} for number in range(60)]
    lines = [as_json({"observed_at": objects.stamp(at(60)), "type": "ADDED", "object": pod}, None) for pod in pods]
    lines[41] = lines[41][:100] + "\n"

    imported = read("".join(lines))

    assert [pod["metadata"]["name"] for pod in imported.objects("Pod")] == [f"web-{n}" for n in range(60) if n != 41]
    [skipped] = imported.summary.skipped.values()
    assert [place.rpartition("/")[2] for place in skipped.places] == ["saved:42"]
