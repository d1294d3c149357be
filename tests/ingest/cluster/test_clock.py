from email.utils import formatdate
from types import SimpleNamespace

import pytest

from ingest.cluster import clock
from ingest.cluster.clock import ANSWERS_TO_AGREE, ClusterClock

TRUE_START = 1_800_000_000


@pytest.fixture
def machine(monkeypatch):
    machine = SimpleNamespace(uptime=0, wall=TRUE_START)
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: machine.uptime, time=lambda: machine.wall))
    return machine


def answer(own, machine, server_time):
    own.compare(formatdate(server_time, usegmt=True), machine.uptime)


@pytest.mark.parametrize("offset", [-7200, -10, 0, 10, 7200])
def test_the_first_answer_sets_the_time(machine, offset):
    machine.wall += offset
    answer(own := ClusterClock(), machine, TRUE_START)

    assert own.now().timestamp() == pytest.approx(TRUE_START, abs=0.5)
    assert own.offset_seconds == pytest.approx(offset, abs=0.5)


@pytest.mark.parametrize("header", ["soon", f"Sun, {'6' * 30} Mar 2126 10:00 GMT"])
def test_a_date_that_is_none_sets_nothing(machine, header):
    (own := ClusterClock()).compare(header, 0)

    assert not own.is_set


def test_one_replica_with_a_wrong_clock_moves_nothing(machine):
    own = ClusterClock()
    for number in range(5 * ANSWERS_TO_AGREE):
        answer(own, machine, TRUE_START + 3600 * (number % 3 == 2))

    assert (own.now().timestamp(), own.breaks()) == (TRUE_START, 0)


def test_a_freeze_a_suspension_and_a_clock_that_is_set_are_breaks(machine):
    answer(own := ClusterClock(), machine, TRUE_START)
    machine.uptime, machine.wall = 60, TRUE_START + 60
    assert (own.breaks(), own.is_set) == (1, True)

    machine.wall += 3600
    assert (own.breaks(), own.is_set, own.now().timestamp()) == (2, False, TRUE_START + 60)
    answer(own, machine, TRUE_START + 3660)
    assert own.now().timestamp() == TRUE_START + 3660
