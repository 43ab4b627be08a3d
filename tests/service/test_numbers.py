"""Tasks with numbers, through each command and protocol of a real server."""

import json

import pytest

from clusters import wait_until
from tasks import porter_for_pay

TANK = """(define (domain tank) (:functions (level) (sold))
  (:action fill :precondition (<= (level) 4) :effect (increase (level) 2))
  (:action sell :precondition (>= (level) 3)
    :effect (and (decrease (level) 3) (increase (sold) 1.5))))"""


def tank(goal="(>= (sold) 3)", metric=""):
    start = "(:init (= (level) 0) (= (sold) 0))"
    problem = f"(define (problem p) (:domain tank) {start} (:goal {goal}) {metric})"
    return {"domain": TANK, "problem": problem}


PLAN = "(fill)\n(fill)\n(sell)\n(fill)\n(sell)"
FULLEST = tank(metric="(:metric maximize (/ (level) 4))")


@pytest.mark.parametrize(
    ("command", "body", "status", "words"),
    [
        ("solve", tank(), "solved", "(sell)"),
        ("solve", {**tank(), "horizon": 2}, "no_plan_within_horizon", ""),
        ("check", tank(), "ok", ""),
        ("check", tank("(>= (soldd) 3)"), "error", "problem:1:"),
        ("compare", tank(), "compared", "cpsat"),
        ("validate", {**tank(), "plan": PLAN}, "valid", ""),
        ("validate", {**tank(), "plan": "(fill)\n(sell)"}, "invalid", "(>= (level) 3)"),
        ("net", {**tank(), "plan": PLAN}, "valid", "(sell)"),
        ("explain", tank("(>= (level) 7)"), "unsolvable", "(level)"),
        ("explain", {**tank(), "plan": PLAN, "why": "(fill)"}, "solved", "(level)"),
        (
            "repair",
            {**tank(), "plan": PLAN, "done": 2, "observe": ["(= (level) 2)"]},
            "solved",
            "(fill)",
        ),
        ("rules", tank(), "unsupported", "numbers"),
    ],
)
def test_each_command_answers(server, command, body, status, words):
    result = server.job(path := server.submit(command, body))["result"]
    assert result["status"] == status, result
    assert words in server.http.get(f"{path}/result.txt").text
    if result.get("steps"):
        for name in ("plan.txt", "net.svg", "net.svg?chart=gantt", "net.html", "net.dot"):
            assert "sell" in server.http.get(f"{path}/{name}").raise_for_status().text


def test_a_maximised_metric_is_bounded_from_above(server):
    result = server.http.post("/api/solve", json={**FULLEST, "optimize": "cost"}).json()
    assert (result["cost"], result["upper_bounds"]) == (1.5, {"cost": 1.5})
    assert "cost" in result["optimal"] and "cost" not in result["lower_bounds"]
    described = server.http.get("/openapi.json").json()["components"]["schemas"]
    assert "upper_bounds" in described["Result"]["properties"]
    assert "maximizes" in described["Progress"]["required"]


def test_the_events_of_a_maximised_metric_have_the_best_plan_below_the_proof(server):
    domain, problem = porter_for_pay(40)
    path = server.submit("solve", {"domain": domain, "problem": problem, "optimize": "cost"})
    with server.http.stream("GET", f"{path}/events") as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        event = next(each for each in events if None not in (each["lower"], each["upper"]))
    result = server.http.delete(path).json()["result"]
    assert event["maximizes"]
    assert (event["gap"]["best"], event["gap"]["bound"]) == (event["lower"], event["upper"])
    assert 0 < result["gap"]["percent"] <= 100
    assert event["lower"] <= result["cost"] < result["upper_bounds"]["cost"] <= event["upper"]


def test_editors_get_the_plan_with_its_metric(server):
    path = server.http.post("/package/satplan/solve", json=FULLEST).json()["result"]
    wait_until(lambda: server.http.get(path).json() != {"status": "PENDING"})
    plan = server.http.get(path).json()["result"]["output"]["plan"]
    judged = server.http.post("/api/validate", json={**FULLEST, "plan": plan}).json()
    (shown,) = server.http.post(path, json={"adaptor": "planning_editor_adaptor"}).json()["plans"]
    assert (judged["status"], judged["cost"]) == ("valid", shown["cost"])
    assert "(&gt;= (level) 3)" in shown["result"]["plan"][-1]["action"]
