import csv
import io
import json
import re
import subprocess
import sys
from datetime import UTC, date, datetime
from fractions import Fraction
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import satplan
from satplan.model.source import Source
from satplan.plans.deordering import Edge
from satplan.plans.schedule import Activity
from tasks import ROOT

CREW = ROOT / "domains" / "crew"
BERLIN = "2027-03-27 22:00 Europe/Berlin"
"""Four hours before the clocks go forward."""


def chain(*lengths, names=()):
    names = names or [f"(step s{place})" for place in range(len(lengths))]
    actions = tuple(map(Activity, names, map(Fraction, lengths)))
    edges = tuple(Edge(*pair, "enables", "(next)") for pair in pairwise(range(len(lengths))))
    return satplan.ProceduralNet("chain", actions, edges, (), {}, True)


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def events(text):
    """By the grammar of RFC 5545, and not by the library that wrote it."""
    assert all(len(line.encode()) <= 75 and "\n" not in line for line in text.split("\r\n"))
    blocks = re.findall(r"BEGIN:VEVENT\r\n(.*?)\r\nEND:VEVENT\r\n", text.replace("\r\n ", ""), re.S)
    return [dict(line.split(":", 1) for line in block.split("\r\n")) for block in blocks]


def axis(net, **dates):
    chart = ElementTree.fromstring(net.render("svg", "gantt", **dates))
    return [part.text for part in chart.iter() if part.get("class") == "note"][1:]


def test_a_row_for_each_action_also_from_a_saved_net():
    task = satplan.load(CREW / "domain.pddl", CREW / "problem.pddl", table=CREW / "crew.pl")
    net = satplan.net(task, CREW / "one-by-one.plan")
    found = rows(text := net.render("csv"))
    assert len(found) == len(net.actions)
    assert found[1] == {
        "name": "drain",
        "arguments": "ben feed",
        "start": "10",
        "end": "30",
        "duration": "20",
        "slack": "0",
        "resources": "; ".join(net.actions[1].uses),
        "waits_for": "1. (isolate ada feed)",
        "number": "2",
    }
    assert satplan.load_net(Source("net", net.render("json"))).render("csv") == text


@pytest.mark.parametrize(
    ("start", "unit", "length", "local", "instant"),
    [
        ("2027-03-27T22:00", "hours", 8, "2027-03-28 06:00:00", "20270328T060000"),
        ("2027-03-27T22:00-05:30", "hours", 8, "2027-03-28 06:00:00", "20270328T113000Z"),
        (BERLIN, "hours", 8, "2027-03-28 07:00:00", "20270328T050000Z"),
        (BERLIN, "days", 1, "2027-03-28 22:00:00", "20270328T200000Z"),
        ("2027-10-31T02:30[Europe/Berlin]", "hours", 1, "2027-10-31 02:30:00", "20271031T013000Z"),
        (
            "2027-10-31T02:30+01:00[Europe/Berlin]",
            "days",
            1,
            "2027-11-01 02:30:00",
            "20271101T013000Z",
        ),
        (date(2027, 3, 1), "minutes", "1.01", "2027-03-01 00:01:01", "20270301T000101"),
        (
            datetime(2027, 3, 1, tzinfo=UTC),
            "seconds",
            "1.01",
            "2027-03-01 00:00:01.010",
            "20270301T000001Z",
        ),
    ],
)
def test_times_become_dates(start, unit, length, local, instant):
    net = chain(length, 0)
    first, second = rows(net.render("csv", start=start, unit=unit))
    assert first["end"] == second["start"] == local
    lasting, sudden = events(net.render("ics", start=start, unit=unit))
    assert lasting["DTEND"] == sudden["DTSTART"] == instant and "DTEND" not in sudden
    if instant.endswith("Z"):
        moment = datetime.fromisoformat(local[:19] + first["end_offset"].removeprefix("UTC"))
        assert moment == datetime.fromisoformat(instant)


@pytest.mark.parametrize(
    ("start", "unit", "why"),
    [
        (None, None, "calendar needs a start"),
        (None, "days", "needs a start"),
        ("2027-03-01", None, "needs the unit"),
        ("2027-03-01", "weeks", "seconds, minutes, hours, days"),
        ("1/3/2027", "days", "not a date"),
        ("2027-03-01 06:00 Europe/Atlantis", "days", "not a time zone"),
        ("2027-03-01T06:00[Europe]", "days", "not a time zone"),
        ("2027-03-28 02:30 Europe/Berlin", "days", "skip"),
        ("2027-03-01T06:00+05:00[Europe/Berlin]", "days", "offset"),
        ("9999-12-30", "days", "9999"),
    ],
)
def test_dates_that_cannot_be_meant_are_refused(start, unit, why):
    with pytest.raises(satplan.UsageError, match=why):
        chain(2).render("ics", start=start, unit=unit)


def test_an_event_keeps_its_uid_when_the_plan_changes():
    before = events(
        chain(1, 2, 3, names=["(a)", "(b)", "(a)"]).render("ics", start=BERLIN, unit="days")
    )
    after = events(
        chain(5, 1, names=["(b)", "(a)"]).render("ics", start="2030-01-01", unit="hours")
    )
    assert len({event["UID"] for event in before}) == 3
    assert [event["UID"] for event in after] == [before[1]["UID"], before[0]["UID"]]


def test_names_stay_text():
    names = [f"({sign}1+1 {sign}A1)" for sign in "=+-@"] + ["\t=1", "\r=1", " =1", "'a(b'(c,d)"]
    net = chain(*[1] * 9, names=[*names, f"(Zoë a;b,\r\nEND:VEVENT {'日本語' * 30})"])
    found = rows(text := net.render("csv"))
    assert text.startswith("\ufeff") and chain(1).render("csv").isascii()
    assert not any(re.match(r"\s*[-=+@]|\s", cell) for row in found for cell in row.values())
    assert [(row["name"], row["arguments"]) for row in (found[0], found[7])] == [
        ("'=1+1", "'=A1"),
        ("'a(b'", "c,d"),
    ]
    *_, last = events(net.render("ics", start=BERLIN, unit="hours"))
    assert last["SUMMARY"] == f"Zoë a\\;b\\,\ufffd\ufffdEND:VEVENT {'日本語' * 30}"


def test_the_axis_has_round_dates_at_any_scale():
    assert axis(chain(7), start=BERLIN, unit="hours")[:5] == [
        "22:00",
        "23:00",
        "2027-03-28",
        "01:00",
        "03:00",
    ]
    assert axis(chain(2), start="2027-10-31 01:50 Europe/Berlin", unit="hours").count("02:30") == 2
    assert axis(chain(200), start=BERLIN, unit="days")[:2] == ["2027-04-01", "2027-05-01"]
    for power in range(-1, 12):
        assert 3 <= len(axis(chain(Fraction(10) ** power), start=BERLIN, unit="seconds")) <= 9
    with pytest.raises(satplan.UsageError, match="9999"):
        axis(chain(10**100), start=BERLIN, unit="days")


def test_the_commands_take_a_start_and_refuse_a_wrong_one_before_the_work(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "satplan", *map(str, words)]
        return subprocess.run(command, capture_output=True, check=False)

    task = CREW / "domain.pddl", CREW / "problem.pddl", "--table", CREW / "crew.pl"
    dates = "--start", "2027-03-01T06:00", "--unit", "minutes"
    plan, sheet, calendar = CREW / "one-by-one.plan", tmp_path / "a.csv", tmp_path / "a.ics"
    solved = json.loads(
        run("solve", *task, "--jobs", 1, "--json", "--net", calendar, *dates).stdout
    )
    assert len(events(calendar.read_bytes().decode())) == len(solved["plan"])
    for words in ("net", *task, plan, "-o"), ("repair", *task, plan, "--done", 1, "--net"):
        assert run(*words, sheet, *dates).returncode == 0
        assert rows(sheet.read_text())[0]["start"] == "2027-03-01 06:00:00"
        sheet.unlink()
    for wrong in ("--net", calendar), ("--net", sheet, *dates[:2]), dates:
        assert run("solve", "no-such-task.pl", *wrong).returncode == 2
