import os
from fractions import Fraction
from random import Random

import pytest

import satplan
from compare_with_val import val_accepts
from satplan.model.lifted import Step
from satplan.model.request import Request
from satplan.plans.plan import checked_plan
from satplan.render.text import plan_file

AFTER = "(forall (?p) (imply (before ?p ?j) (done ?p)))"
DOMAIN = """(define (domain jobs) (:requirements :adl :derived-predicates)
  (:predicates (done ?j) (before ?p ?j) (open ?j)) {axiom}
  (:action do :parameters (?j) :precondition {needs} :effect (done ?j)))"""
DOMAINS = [
    DOMAIN.format(axiom="", needs="(not (done ?j))"),
    DOMAIN.format(axiom="", needs=AFTER),
    DOMAIN.format(axiom=f"(:derived (open ?j) {AFTER})", needs="(open ?j)"),
]


@pytest.mark.parametrize("seed", range(60))
def test_a_plan_timed_by_a_table_is_read_back_with_its_times(seed, tmp_path):
    random, jobs = Random(seed), [f"j{n}" for n in range(7)]
    order = [f"(before {a} {b})" for a in jobs for b in jobs if a < b and random.random() < 0.2]
    problem = f"""(define (problem p) (:domain jobs) (:objects {" ".join(jobs)})
      (:init {" ".join(order)}) (:goal (forall (?j) (done ?j))))"""
    lengths = [1, 2, 2.5, 0.125] + [0, 0.001] * (seed % 2)
    table = "".join(f"duration(do({job}), {random.choice(lengths)}).\n" for job in jobs)
    table += f"uses(do(_), [hand]). capacity(hand, {random.randint(1, 4)})."
    model = satplan.parse(domain := DOMAINS[seed % 3], problem, table=table)
    plan = checked_plan(model, [Step(0, (job,)) for job in jobs], "given", request=Request())
    lines, makespan = plan_file(plan).splitlines(), plan.schedule.makespan
    findings = satplan.validate(model, lines).findings
    assert findings.valid and findings.form == "timed"
    assert Fraction(lines[-2].removeprefix("; makespan = ")) == makespan
    assert satplan.net(model, lines).makespan == makespan
    assert 0 <= findings.makespan - makespan <= (Fraction(7, 100) if seed % 6 else 0)
    if val := os.environ.get("SATPLAN_VAL"):
        files = tmp_path / "domain.pddl", tmp_path / "problem.pddl"
        for path, text in zip(files, (domain, problem), strict=True):
            path.write_text(text)
        assert val_accepts(val, files, lines)
