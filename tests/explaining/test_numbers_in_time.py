import satplan
from rovers import ROVERS, TWO
from satplan.render.explanations import explanation_text

HOT = TWO.replace("(done hill) ", "")


def explained(domain, problem):
    return satplan.explain(satplan.parse(domain, problem), time_limit=20)


def test_a_timed_value_may_be_at_fault():
    found = explained(
        ROVERS, HOT.replace("(limit) 5", "(limit) 1").replace("(limit) 2", "(limit) 0")
    )
    assert "Set (limit) at time 10 to 3 instead of 1" in explanation_text(found)


def test_a_timed_value_may_come_too_soon():
    problem = HOT.replace("(limit) 2", "(limit) 4").replace("10 (= (limit) 5", "3 (= (limit) 0")
    assert "Let (= (limit) 0) come at 4 instead of 3" in explanation_text(
        explained(ROVERS, problem)
    )


def test_an_initial_value_may_be_too_low():
    problem = TWO.replace("(dock base)", "").replace("(done base)", "")
    found = explained(ROVERS, problem)
    assert found.status == "unsolvable"
    assert "Set (energy r1) to 20 instead of 10 in the initial state" in explanation_text(found)
