import re

import pytest

import satplan
from tasks import FLASHLIGHT

ENGINES = ["auto", "sat", "cpsat"]
GENTLE = ("disassemble_case", "disassemble_top", "replace_light")

DOMAIN = """(define (domain roads) (:predicates (at ?p) (road ?a ?b))
  (:action fly :parameters (?a ?b) :precondition (at ?a) :effect (and (not (at ?a)) (at ?b)))
  (:action walk :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (not (at ?a)) (at ?b))))"""
PROBLEM = """(define (problem p) (:domain roads) (:objects a b c d)
  (:init (at a) (road a b) (road b c)) (:goal (at %s)))"""


def only_the_light():
    table = re.sub(r"(?ms)^(initial\(|goal\(|\?-).*?\)\.", "", FLASHLIGHT.read_text())
    return satplan.texts(
        table
        + "initial([closed(case), closed(top), inside(batteries), defective(light),"
        + " unbroken(case)]). goal([ok(light)])."
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_dead_batteries_are_replaced_as_in_the_textbook(engine):
    assert satplan.solve(satplan.files(FLASHLIGHT), engine=engine).plan.actions == (
        "disassemble_case",
        "turn_over_case",
        "replace_batteries",
        "assemble_case",
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("options", [{}, {"horizon": 3}, {"horizon": 50}])
def test_earlier_rows_win_where_nothing_demands_otherwise(engine, options):
    assert satplan.solve(only_the_light(), engine=engine, **options).plan.actions == GENTLE


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "options", [{"horizon": 2}, {"optimize": "actions"}, {"optimize": "steps"}]
)
def test_a_demand_for_the_shorter_way_overrides_the_rows(engine, options):
    plan = satplan.solve(only_the_light(), engine=engine, **options).plan
    assert plan.actions == ("smash_case", "replace_light")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_side_table_steers_a_pddl_task_and_never_costs_it_a_plan(engine):
    def plan(goal):
        task = satplan.texts(DOMAIN, PROBLEM % goal, table="recommended([at(B)], walk(_, B)).")
        return satplan.solve(task, engine=engine).plan.actions

    assert plan("c") == ("(walk a b)", "(walk b c)")
    assert plan("d") == ("(fly a d)",)
