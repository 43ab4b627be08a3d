from itertools import combinations, permutations, product
from random import Random

import pytest

import satplan
from satplan.api.loading import plan_source
from satplan.api.validating import fixes, validate
from tasks import FLASHLIGHT

LAMP = """(define (domain lamp) (:predicates (on) (read ?x) (lit))
  (:derived (lit) (on))
  (:action light :effect (on))
  (:action douse :effect (not (on)))
  (:action study :parameters (?x) :precondition (lit) :effect (read ?x)))"""
EVENING = "(define (problem p) (:domain lamp) (:objects a b c) (:init) (:goal (read a)))"
KEYS = """
precondition(take(K), [lying(K)]). addpostcondition(take(K), [held(K)]).
precondition(enter, [held(key)]). precondition(enter, [held(card), powered]).
addpostcondition(enter, [inside]).
initial([lying(key), lying(card), powered]). goal([inside]).
"""


def lamp(*lines, table=None, **options):
    return validate(satplan.texts(LAMP, EVENING, table=table), lines, **options)


def stamped(steps):
    return [f"{at}: {name}" for at, step in enumerate(steps) for name in step]


def regrouped(walk, rng):
    """The walk's actions, perhaps with two swapped, cut into steps of up to three."""
    names = walk.names[:7]
    if len(names) > 1 and rng.random() < 0.5:
        at = rng.randrange(len(names) - 1)
        names[at : at + 2] = names[at + 1], names[at]
    steps = []
    while names:
        size = rng.randint(1, 3)
        steps, names = [*steps, names[:size]], names[size:]
    return steps


def runs(task, names):
    state = task.init
    return all((state := task.apply(state, name)) is not None for name in names)


def test_verdicts_and_conflicting_pairs_are_those_of_the_oracle(walks):
    rng, verdicts = Random(0), set()
    for walk in walks:
        steps = regrouped(walk, rng)
        placed = [(at, name) for at, step in enumerate(steps) for name in step]
        pairs = {
            (one + 1, other + 1)
            for (one, (step, first)), (other, (same, second)) in combinations(enumerate(placed), 2)
            if step == same and not walk.task.may_share_step([first, second])
        }
        found = validate(walk.aimless, stamped(steps)).findings
        assert {tuple(sorted((c.first.line, c.second.line))) for c in found.conflicts} == pairs
        assert (found.failure is None) == runs(walk.task, [name for _, name in placed])
        verdicts.add((bool(pairs), found.failure is None))
    assert len(verdicts) == 4


def fewest_layers(task, names):
    depths = []
    for at, name in enumerate(names):
        rivals = [depths[b] for b in range(at) if not task.may_share_step([names[b], name])]
        depths.append(max(rivals, default=0) + 1)
    return max(depths, default=0)


def test_a_fix_exists_exactly_if_some_order_runs_and_takes_the_fewest_steps(walks):
    rng, seen = Random(1), set()
    for walk in walks:
        steps = regrouped(walk, rng)
        orders = [sum(each, ()) for each in product(*map(permutations, steps))]
        lengths = [fewest_layers(walk.task, order) for order in orders if runs(walk.task, order)]
        *_, best = fixes(plan_source(stamped(steps)), walk.aimless)
        assert (best == "impossible") == (not lengths)
        if lengths:
            names = [action.name for action in best.actions]
            assert sorted(names) == sorted(orders[0])
            assert runs(walk.task, names)
            assert best.effort.proof != "shortest" or len(best.layers) == min(lengths)
        seen.add(best.effort.proof if lengths else best)
    assert seen == {"impossible", "shortest", "shortest_with_same_support"}


def test_many_independent_actions_do_not_multiply_the_orders_tried():
    names = " ".join(f"o{number}" for number in range(60))
    problem = EVENING.replace("a b c", f"a {names}")
    plan = ["0: (light)", *(f"1: (study {name})" for name in names.split())]
    assert list(fixes(plan_source(plan), satplan.parse(LAMP, problem))) == ["impossible"]


def test_a_failure_names_who_last_changed_the_fact_behind_a_derived_one():
    failure = lamp(
        "(light)", "; so far so good", "(douse)", "(douse)", "(study a)"
    ).findings.failure
    assert (failure.at.line, failure.at.action, failure.fact) == (5, "(study a)", "(lit)")
    assert (failure.changed_by.line, failure.change) == (3, "(not (on))")
    failure = lamp("(light)").findings.failure
    assert (failure.at, failure.fact, failure.changed_by) == (None, "(read a)", None)


def test_conflicts_give_the_pair_the_fact_and_the_kind():
    conflicts = lamp("3: (study a)", "3: (douse)", "3: (light)").findings.conflicts
    assert {(c.step, c.first.action, c.second.action, c.fact, c.kind) for c in conflicts} == {
        (3, "(douse)", "(study a)", "(on)", "delete-read"),
        (3, "(light)", "(study a)", "(on)", "add-read"),
        (3, "(light)", "(douse)", "(on)", "add-delete"),
    }


@pytest.mark.parametrize(("start", "status"), [("2.5", "valid"), ("2.499", "invalid")])
def test_timed_actions_conflict_while_they_overlap(start, status):
    assert lamp(f"{start}: (study a) [1]", "0.0: (light) [2.5]").status == status


def test_capacity_counts_the_actions_under_way_and_durations_are_the_tasks():
    table = "duration(study(_), 4). uses(study(_), [desk]). capacity(desk, 2)."
    plan = ["0: (light) [1]", "1: (study a) [4]", "2: (study b) [4]"]
    assert lamp(*plan, "5: (study c) [4]", table=table).status == "valid"
    conflicts = lamp(*plan, "4: (study c) [4]", table=table).findings.conflicts
    assert [(c.step, c.first.line, c.second.line, c.kind) for c in conflicts] == [
        (4, 2, 4, "resource"),
        (4, 3, 4, "resource"),
    ]
    short = lamp(*plan, "5: (study c) [3]", table=table)
    assert (short.status, short.findings.wrong_durations[0][1:3]) == ("invalid", (3, 4))


def test_a_line_of_a_table_stands_for_whichever_alternative_runs():
    for tool in ("key", "card"):
        assert validate(satplan.texts(KEYS), [f"take({tool})", "enter"]).status == "valid"
    assert validate(satplan.texts(KEYS), ["enter"]).findings.failure.fact == "held(key)"


def test_a_hidden_parameter_is_chosen_again_if_the_rest_of_the_plan_needs_that():
    table = """precondition(pick(X), [lying(X)]). addpostcondition(pick(X), [held(X)]).
    addpostcondition(paint, [colour(C)]). precondition(paint, []).
    initial([colour(red), lying(red)]). goal([colour(green), colour(blue)])."""
    assert validate(satplan.texts(table), ["paint", "paint"]).status == "valid"
    assert validate(satplan.texts(table), ["paint"]).findings.failure.at is None


def test_concurrent_lines_are_read_so_that_they_do_not_conflict():
    table = """precondition(warm, [cold]). addpostcondition(warm, [fire]).
    addpostcondition(warm, [stove]). precondition(sleep, [not(fire)]).
    addpostcondition(sleep, [rested]). initial([cold]). goal([rested])."""
    assert validate(satplan.texts(table), ["0: sleep", "0: warm"]).status == "valid"


def test_a_fix_sequences_a_step_that_fails_as_written():
    plan = ["0: turn_over_case", "0: disassemble_case", "1: assemble_case", "1: replace_batteries"]
    result = validate(satplan.load(FLASHLIGHT), plan, fix=True)
    assert result.status == "fixed"
    assert [action.name for action in result.fixed.actions] == [
        "disassemble_case",
        "turn_over_case",
        "replace_batteries",
        "assemble_case",
    ]
