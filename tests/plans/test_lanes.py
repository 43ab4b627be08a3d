import json
from xml.etree import ElementTree

import pytest

import satplan
from satplan.model.source import Source

DOMAIN = """(define (domain works) (:types crew job)
  (:predicates (busy ?c - crew) (on-shift ?c - crew) (daylight) (storm) (indoors ?j - job)
    (ready ?j - job) (then ?j ?k - job) (tidy ?j - job))
  (:durative-action work :parameters (?c - crew ?j ?k - job) :duration (= ?duration 2)
    :condition (and (at start (not (busy ?c))) (at start (ready ?j)) (at start (then ?j ?k))
      (over all (on-shift ?c)) (over all (not (storm))) (over all (tidy ?j)))
    :effect (and (at start (busy ?c)) (at end (not (busy ?c))) (at end (ready ?k))))
  (:durative-action dig :parameters (?c - crew ?j - job) :duration (= ?duration 1)
    :condition (and (at start (not (busy ?c))) (over all (on-shift ?c)) (at start (daylight)))
    :effect (and (at start (busy ?c)) (at end (not (busy ?c))) (at start (not (tidy ?j))))))"""
PROBLEM = """(define (problem p) (:domain works) (:objects ann bob cy - crew a b c d - job)
  (:init (ready a) (ready d) (then a b) (then b c) (then d a) (tidy a) (tidy b) (tidy d) (daylight)
    (on-shift bob) (at 1 (on-shift ann)) (at 20 (not (on-shift ann))) (at 24 (on-shift ann))
    (at 9 (not (daylight))) (at 5 (storm)) (at 6 (not (storm))) (at 5.5 (not (on-shift bob))))
  (:goal (ready c)))"""
PLAN = [
    "1: (work ann a b) [2]",
    "6: (work ann b c) [2]",
    "8.5: (dig ann b) [1]",
    "0: (work bob d a) [2]",
]


@pytest.fixture(scope="module")
def net():
    return satplan.net(satplan.parse(DOMAIN, PROBLEM), PLAN)


def test_a_fact_that_is_taken_and_given_back_is_a_lane(net):
    assert net.capacities == {"(busy ann)": 1, "(busy bob)": 1}
    assert [action.uses for action in net.actions] == [("(busy bob)",), *[("(busy ann)",)] * 3]
    found = satplan.solve(satplan.parse(DOMAIN, PROBLEM), jobs=1).plan.schedule
    assert found.capacities and all(action.uses for action in found.actions)


def test_an_edge_is_a_handover_only_if_it_is_nothing_else(net):
    reasons = {(edge.source, edge.target): (edge.reason, edge.fact) for edge in net.edges}
    assert reasons[1, 2] == ("enables", "(ready b)")
    assert reasons[2, 3] == ("protects", "(tidy b)")
    other = satplan.net(satplan.parse(DOMAIN, PROBLEM), [*PLAN[:2], "8.5: (dig ann c) [1]"])
    assert other.edges[-1][:4] == (1, 2, "resource", "(busy ann)")


def test_a_lane_is_closed_when_a_calendar_that_all_its_actions_need_is(net):
    assert net.closed == {"(busy ann)": ((0, 1), (20, 24)), "(busy bob)": ((5, None),)}
    chart = ElementTree.fromstring(net.render("svg", "gantt"))
    tips = [part[0].text for part in chart.iter() if part.get("class") == "closed"]
    assert tips == ["(busy ann) is closed from 0 to 1", "(busy bob) is closed from 5 to the end"]


def test_a_saved_net_keeps_its_closed_times_and_needs_none(net):
    assert satplan.load_net(Source("net", net.render("json"))) == net
    data = json.loads(net.render("json"))
    data["closed"][0]["resource"] = "(busy cy)"
    with pytest.raises(satplan.InputError, match=r"closed\[0\].resource"):
        satplan.load_net(Source("net", json.dumps(data)))
    del data["closed"]
    assert json.loads(satplan.load_net(Source("net", json.dumps(data))).render("json")) == data


def test_a_number_has_a_row_for_each_action_that_holds_some_of_it_at_once():
    domain = """(define (domain plant) (:predicates (done ?j)) (:functions (power) (draw ?j))
      (:durative-action run :parameters (?j) :duration (= ?duration 2)
        :condition (at start (>= (power) (draw ?j)))
        :effect (and (at start (decrease (power) (draw ?j))) (at end (increase (power) (draw ?j)))
          (at end (done ?j)))))"""
    problem = """(define (problem p) (:domain plant) (:objects a b c d)
      (:init (= (power) 10) (= (draw a) 4) (= (draw b) 6) (= (draw c) 9) (= (draw d) 0))
      (:goal (done c)))"""
    plan = ["0: (run a) [2]", "1: (run b) [2]", "4: (run c) [2]", "5: (run d) [2]"]
    net = satplan.net(satplan.parse(domain, problem), plan)
    assert net.lanes == {"(power)": [[0, 2], [1]]} and net.capacities == {"(power)": 2}
    handed = [edge[:4] for edge in net.edges if edge.joint == "end-start"]
    assert handed == [(0, 2, "resource", "(power)"), (1, 2, "resource", "(power)")]


def test_a_repair_keeps_the_lanes_of_actions_under_way_and_the_old_clock():
    rest = satplan.repair(satplan.parse(DOMAIN, PROBLEM), PLAN, at=1.5).plan.schedule
    assert rest.lanes == {"(busy ann)": [[1, 2, 3]], "(busy bob)": [[0]]}
    assert rest.closed == {"(busy ann)": ((20, 24),), "(busy bob)": ((5, None),)}
