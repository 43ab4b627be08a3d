from fractions import Fraction
from pathlib import Path

import pytest

from satplan.model.formulas import And, Atom, Exists, Forall, Not
from satplan.model.lifted import ONE, Case
from satplan.model.source import InputError, Source
from satplan.readers import check, read_model, read_source
from satplan.readers.tables.universe import BUILT_DEPTH

DOMAINS = Path(__file__).parents[2] / "domains"
LOGISTICS = [read_source(DOMAINS / "logistics" / f"{name}.pddl") for name in ("domain", "problem")]


def operator(call, needs="", deletes="", adds=""):
    return (
        f"precondition({call}, [{needs}]). deletepostcondition({call}, [{deletes}]).\n"
        f"addpostcondition({call}, [{adds}]).\n"
    )


def table(text, initial="", goal=""):
    return [Source("text", f"{text}\ninitial([{initial}]). goal([{goal}]).")]


def calls(model):
    return [model.show(action.call) for action in model.actions]


WALK = operator("walk(A, B)", "at(A), door(A, B)", "at(A)", "at(B)")
HOUSE = "at(hall), door(hall, lab), door(lab, hall)"


@pytest.mark.parametrize("name", ["flashlight", "office"])
def test_the_examples_load_without_warnings(name):
    assert check([read_source(DOMAINS / name / f"{name}.pl")]) == ()


def test_a_query_states_the_problem_among_comments_and_quotes():
    text = "/* a. */ :- dynamic at/1. % b.\r?- means_ends([at('hall'),at('Room 1')],[at(_)],O,F)."
    model = read_model([Source("text", WALK + text)])
    assert model.init == (Atom("at", ("hall",)), Atom("at", ("'Room 1'",)))
    assert isinstance(model.goal, Exists)


def test_a_second_file_replaces_the_problem():
    model = read_model([*table(WALK, HOUSE, "at(lab)"), Source("more.pl", "goal([at(hall)]).")])
    assert model.goal == And((Atom("at", ("hall",)),))


def test_alternative_preconditions_are_actions_in_written_order():
    model = read_model(table(operator("go", "key", adds="in") + "precondition(go, [axe])."))
    assert [action.precondition.parts for action in model.actions] == [
        (Atom("key"),),
        (Atom("axe"),),
    ]


def test_entries_of_differing_generality_unify():
    text = """precondition(go(a), [p]). precondition(go(b), [q]).
        deletepostcondition(_, []). addpostcondition(go(X), [at(X)])."""
    model = read_model(table(text, "p, q"))
    assert calls(model) == ["go(a)", "go(b)"]
    assert [action.effects[0].atom.args for action in model.actions] == [("a",), ("b",)]


def test_loose_variables_mean_every_match_no_match_or_any_constant():
    jump = operator("jump(To)", "not(guard(To, _))", "at(_)", "at(To), not(tired)")
    model = read_model(table(jump, "at(hall), guard(lab, rex), tired", "at(roof)"))
    (action,) = model.actions
    assert model.types[action.parameters[0].type] == ("hall", "lab", "roof")
    assert isinstance(action.precondition.parts[0], Forall)
    assert [(each.atom.name, each.adds, len(each.parameters)) for each in action.effects] == [
        ("at", False, 1),
        ("tired", False, 0),
        ("at", True, 0),
    ]


def test_a_body_becomes_a_static_condition_apart_from_the_state():
    rows = "recommended([at(X)], [walk(Y, X), walk(X, X)]) :- at(X), Y = hall, X \\= Y. at(lab)."
    model = read_model(table(WALK + rows, HOUSE))
    (row,) = model.rows
    fact, distinct = row.condition.parts
    assert row.operators == (Atom("walk", ("hall", "?X")), Atom("walk", ("?X", "?X")))
    assert distinct == Not(Atom("=", ("?X", "hall")))
    assert model.is_static(fact)
    assert fact.bind({"?X": "lab"}) in model.init
    assert Atom("at", ("lab",)) not in model.init


def test_only_terms_that_can_be_built_become_objects():
    model = read_model(table(operator("wrap(X)", "item(X)", "", "has(box(X))"), "item(a), toy(b)"))
    tie = model.actions[0].precondition.parts[-1]
    assert (model.types["object"], model.truncated) == (("a", "b", "box(a)"), False)
    assert [fact.args for fact in model.init if fact.name == tie.name] == [("box(a)", "a")]


def test_endless_nesting_is_cut_and_marked():
    model = read_model(table(operator("inc(N)", "n(N)", "n(N)", "n(s(N))"), "n(0)"))
    assert (len(model.types["object"]), model.truncated) == (BUILT_DEPTH + 1, True)


def test_ground_costs_become_a_table_and_the_first_match_wins():
    costs = """cost(walk(A, B), N) :- far(A, B, N). far(hall, lab, 2.5). far(lab, hall, 4).
        cost(walk(hall, lab), 9). cost(walk(A, A), 0). cost(_, 7). cost(_, 8)."""
    model = read_model(table(WALK + costs, HOUSE))
    lookup, same, rest = model.actions[0].cost
    assert model.functions[lookup.terms[0].bind({"?A": "hall", "?B": "lab"})] == Fraction(5, 2)
    assert same == Case((Fraction(0),), And((Atom("=", ("?B", "?A")),)))
    assert (rest, model.general_cost, model.actions[0].duration) == (Case((7,)), True, ONE)


def test_resources_follow_the_first_match():
    uses = "uses(walk(hall, lab), [lift]). uses(walk(_, B), [room(B)]). capacity(room(_), 3)."
    model = read_model(table(WALK + uses, HOUSE))
    lift, room = model.actions[0].uses
    binding = {"?A": "hall", "?B": "lab"}
    assert lift.condition.parts[0].bind(binding) in model.init
    assert room.condition.parts[0].atom.bind(binding) in model.init
    assert (model.capacity(room.resource.bind(binding)), model.capacity(lift.resource)) == (3, 1)


@pytest.mark.parametrize(
    ("text", "initial", "goal", "mention"),
    [
        (WALK, HOUSE, "at(lba)", "did you mean `lab`?"),
        (WALK, "at(hall), dor(hall, lab)", "", "did you mean `dor`?"),
        (WALK, "at(hall), door(hall)", "", "has 1 argument"),
        (WALK, HOUSE + ", at(hall, lab)", "", "only here"),
        (WALK, HOUSE, "rich", "nothing adds"),
        (WALK, HOUSE, "not(door(hall, lab))", "nothing deletes"),
        (WALK + "recommended([rich], walk(_, _)).", HOUSE, "", "does not reduce"),
        (WALK + "recommended([at(hall)], walk(_, hall)).", HOUSE, "at(lab)", "no row"),
        (WALK + "recommended([at(X)], wlak(_, X)).", HOUSE, "", "did you mean `walk`?"),
        (WALK + "precondtion(walk(a, b), []).", HOUSE, "", "did you mean `precondition`?"),
        ("addpostcondition(go, [in]).", "", "in", "no `precondition`"),
        (operator("go", "at(A)", "at(A)"), "at(a)", "", "another variable"),
        (operator("wait(Time)"), "", "", "never runs"),
    ],
)
def test_doubts_are_warnings(text, initial, goal, mention):
    warnings = read_model(table(text, initial, goal)).warnings
    assert any(mention in f"{each.message} {each.hint}" for each in warnings)


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("near(X) :- door(X, _).", "rule"),
        ("cost(go, N) :- N is 1 + 2.", "arithmetic"),
        ("cost(go, -1).", "from 0 up"),
        ("capacity(lift, 1.5).", "whole number"),
        ("precondition(go, at(a)).", "list"),
        ("precondition(go, [at(a) at(b)]).", "comma"),
        ("precondition(go, [At(a)]).", "variable"),
        ("precondition(go, [], []).", "3 arguments"),
        ("precondition(go, [])", "`.`"),
        ("recommended([at(X)], go(X)) :- place(X).", "no plain fact"),
        ("precondition(go, [caf\ufffd]).", "UTF-8"),
        ("/* open", "never closed"),
        ("p(" * 2000 + "a" + ")" * 2000 + ".", "nest"),
    ],
    ids=lambda value: value[:30],
)
def test_other_prolog_gets_a_message_with_its_line(text, mention):
    with pytest.raises(InputError) as raised:
        read_model(table(WALK + text, HOUSE))
    first = raised.value.diagnostics[0]
    assert (first.line, mention in f"{first.message} {first.hint}") == (3, True)


def test_a_table_can_be_checked_without_a_problem():
    assert check([Source("walk.pl", WALK)]) == ()
    with pytest.raises(InputError, match="no `initial`"):
        read_model([Source("walk.pl", WALK)])


def test_a_table_steers_a_pddl_task():
    text = """recommended([waiting(P, S)], 'UNLOAD'(P, _, S)) :- in-city(S, oslo).
        cost(fly(_, _, oslo-airport), 5). duration(fly(_, _, _), 3). uses(fly(_, _, B), [strip(B)]).
        """
    model = read_model(LOGISTICS, Source("table", text))
    fly = model.actions[-1]
    assert (model.rows[0].operators[0].name, model.warnings) == ("unload", ())
    assert model.rows[0].condition.parts[0].bind({"?S": "oslo-depot"}) in model.init
    assert model.functions[fly.cost[0].terms[0].bind({"?to": "oslo-airport"})] == 5
    assert (fly.cost[1:], fly.duration) == (ONE, (Case((3,)),))
    assert fly.uses[0].resource == Atom("strip", ("?to",))


def test_names_in_a_table_must_be_those_of_the_pddl_task():
    text = "recommended([wating(tea, S)], unlod(tea, _, S)). cost(fly(jett, _, _), 2)."
    hints = [each.hint for each in check(LOGISTICS, Source("table", text))]
    assert hints == [f"did you mean `{name}`?" for name in ("waiting", "unload", "jet")]
