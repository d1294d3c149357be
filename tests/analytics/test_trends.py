"""Regressions, objectives and suspects, as the commands and the scheduler tell them."""

import json
import logging
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import duckdb

from analytics.catalog import Catalog
from analytics.relations import macros_script, views_script
from analytics.schedule.publishing import Timetable
from analytics.schedule.regression_news import regression_news
from analytics.schedule.scheduler import Scheduler
from analytics.schedule.state import Page, State
from ingest.lake.layout import Lake
from tests import objects
from tests.objects import THROTTLED_ERROR, klog_line
from tests.pod_stories import BoundPod
from tests.scenario import DAY, at
from tests.study.recording import write
from tests.study.stories import story

OBJECTIVE = '[[objective]]\nmeasure = "node_init"\nwithin_seconds = 60\ntarget_share = 0.9\n'
NOW = datetime(2026, 3, 16, 7, tzinfo=UTC)


def test_a_period_report_the_named_queries_and_the_views_show_a_regression(stack):
    write(story("slower_type"), lake := Lake.create(str(stack.lake)))
    (stack.folder / "settings.toml").write_text(OBJECTIVE)
    stack.environment |= {"KUBELAG_CONFIG": str(stack.folder)}
    stack.run("build")

    page = stack.run("report", "--since=2026-03-09", "--until=2026-03-16").stdout
    assert "2026-03-09 to 2026-03-15" in page and "Worse than before: Node init of g5.xlarge." in page
    assert "Seconds, before and after. Grey: the others" in page
    assert "missed: 66.66% (167 of 501 late)" in page and "Where pods' time went" in page
    before = json.loads(stack.run("report", "--date=2026-03-04", "--format=json", KUBELAG_SINCE="1h").stdout)
    assert (before["date"], before["regressions"], before["objectives"][0]["is_met"]) == ("2026-03-04", [], True)

    def query(*arguments):
        return json.loads(stack.run("query", "--format=json", *arguments).stdout)

    trend = query("trend", "--param=by=instance_type", "--param=per=week")
    assert [row["p50_seconds"] for row in trend if row["started_at"].startswith("2026-03-09")] == [45, 195, 45]
    assert [row["misses"] for row in query("objectives")] == [249]
    split = query("delay-split", "--param=workload=deploy/app1")
    assert {row["part"]: row["mean_seconds"] for row in split if row["share"]} == {
        "the scheduler": 2,
        "starting containers": 20,
    }
    with duckdb.connect() as connection:
        connection.execute(macros_script(lake, Catalog()) + views_script(lake, None, Catalog()))
        assert connection.execute("select dimension_value from regressions").fetchall() == [("g5.xlarge",)]


def test_a_regression_and_a_week_are_posted_once_through_a_restart(tmp_path, caplog):
    write(story("new_image"), lake := Lake.create(str(tmp_path / "lake")))
    timetable = Timetable(time(6), ZoneInfo("UTC"), weekday=0)

    with caplog.at_level(logging.INFO):
        for _ in range(2):
            scheduler = Scheduler(lake, Catalog(), None, tmp_path, timetable)
            # The daily reports take long, and are not what this is about.
            scheduler._saved.state.pages["new_image"] = {NOW.date() - timedelta(days=1): Page("clear", "", 0, 1)}
            scheduler._publisher.publish_due = lambda *_: ()
            scheduler.round(NOW)
            scheduler.upkeep(NOW)

    regression, daily, weekly = [record.text for record in caplog.records if record.message == "announced"]
    assert regression.startswith("REGRESSION new_image: Node init\nSince Wednesday 2026-03-11")
    assert "\nSuspect: Node/node-649: first node of pool batch with OS image Linux 2" in regression
    assert daily.startswith("REPORT")
    assert weekly.startswith("WEEKLY REPORT new_image 2026-03-09 to 2026-03-15: No incidents")
    assert "## Regressions" in (tmp_path / "clusters/new_image/week-to-2026-03-15.md").read_text()
    assert "week-to-2026-03-15.html" in (tmp_path / "index.html").read_text()


def test_a_regression_is_no_news_when_its_time_or_dimension_is_revised():
    state = State(1)

    def news(*found):
        same = {"cluster": "c", "measure": "node_init", "dimension": None, "summary": "", "suspects": []}
        rows = [same | {"dimension_value": value, "changed_at": at(day * DAY)} for value, day in found]
        return len(list(regression_news(state, rows, NOW)))

    assert [news(("gpu", 0)), news(("g5", 0.3)), news(), news(("g5", 0))] == [1, 0, 0, 0]
    assert [news(("m7i", 0), ("g5", 0)), news(("m7i", 0), ("g5", 0), ("g5", 6))] == [1, 1]


def test_a_post_mortem_has_the_timeline_impact_evidence_and_changes(given, stack):
    service = given.put(-DAY, objects.service("web"))
    service["spec"]["externalTrafficPolicy"] = "Cluster"
    given.put(90, service)
    given.failures(100, 500, f"{THROTTLED_ERROR} | <b>@all</b>")
    given.success(520)
    BoundPod(given, "cart").crashes(2, 1200)
    for number, error in enumerate(
        ("pods is forbidden", "dial tcp 10.0.0.1:443: refused", "dial tcp 10.0.0.22:443: refused")
    ):
        given.log(number, "manager", klog_line(at(number), f'"Unhandled Error" err="{error}"', "E"))
    given.write()
    stack.run("build")

    page = stack.run("explain", "svc/web", "--format=md").stdout
    headings = [line for line in page.splitlines() if line.startswith("## ")]
    assert headings == ["## Impact", "## Timeline", "## Evidence", "## Changes just before it", "## Next step"]
    assert "Changes not applied from 2026-03-10 10:01:40 UTC, for 7 min." in page
    assert "| 2026-03-10 10:08:40 | Recovered. |" in page
    assert "<b>" not in page and " @all" not in page
    suspect = "Service/shop/web: set externalTrafficPolicy to Cluster, 10 s before it"
    assert suspect in page and f"Suspect:  {suspect}" in stack.run("explain", "svc/web", KUBELAG_FORMAT="json").stdout
    hurt = json.loads(stack.run("query", "workload-incidents", "--param=workload=deploy/cart", "--format=json").stdout)
    assert [row["cause"] for row in hurt] == ["container_failing"]
    errors = json.loads(stack.run("query", "controller-errors", "--format=json").stdout)
    assert [(row["lines"], row["last_error"]) for row in errors] == [
        (2, "dial tcp 10.0.0.22:443: refused"),
        (1, "pods is forbidden"),
    ]
