import satplan
from satplan.render.nets import timeline


def test_a_long_name_is_whole_and_leaves_the_columns_in_place():
    long = "carry-" * 12 + "it"
    domain = f"""(define (domain d) (:predicates (p) (q))
      (:action {long} :effect (p)) (:action drop :precondition (p) :effect (q)))"""
    problem = "(define (problem p) (:domain d) (:init) (:goal (q)))"
    text = timeline(satplan.solve(satplan.texts(domain, problem)).plan.schedule)
    first, second = (line.index("|") for line in text.splitlines() if "|" in line)
    assert first == second and f"1  ({long})" in text
