"""Whatever is done to a good file, it is either understood or refused with a diagnostic.

`SATPLAN_FUZZ=5000` tries that many fresh cases for each test, in place of a few fixed ones.
"""

import json
import os
import re
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import satplan
from satplan.api.procedural_net import net_report
from satplan.api.validating import validation_report
from satplan.batching.lists import read_list
from satplan.grounding.grounder import ground
from satplan.model.source import InputError, Source
from satplan.readers import check, read_model, read_source
from satplan.render.nets import net_data
from satplan.rules.stored import read_ruleset, ruleset_data
from tasks import FLASHLIGHT, ROOT

CASES = int(os.environ.get("SATPLAN_FUZZ", 0))
fuzzed = settings(
    max_examples=CASES or 40,
    derandomize=not CASES,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)

TABLE = """recommended([has(box(X)), not(wet)], [wrap(X), dry]) :- item(X, _), X \\= b, Y = X.
precondition(wrap(X), [at(X), not(has(box(_)))]). item(a, 2). item(b, 3).
deletepostcondition(wrap(_), [at(bag(_))]). addpostcondition(wrap(X), [has(box(X))]).
cost(wrap(X), N) :- item(X, N). uses(wrap(X), [desk(X)]). capacity(desk(_), 2).
?- means_ends([at(a), wet], [has(box(Z))], _, _)."""
OVERLAY = """recommended([waiting(P, S)], unload(P, _, S)) :- in-city(S, oslo), P \\= tea.
cost(fly(_, A, A), 5). uses(fly(jet, _, B), [strip(B)]) :- B \\= riga-airport. capacity(_, 2)."""
TIMED = """(define (domain d) (:types t) (:constants k - t) (:predicates (p ?x - t) (q))
  (:functions (f ?x - t))
  (:durative-action a :parameters (?x - t) :duration (= ?duration (/ (+ (f ?x) 1) (* 2 (f k))))
    :condition (and (over all (q)) (at start (forall (?y - t) (not (p ?y)))))
    :effect (and (at end (p ?x)) (at start (when (q) (not (p k)))))))
(define (problem p) (:domain d) (:objects o - (either t)) (:goal (exists (?x - t) (p ?x)))
  (:init (= (f o) 2) (= (f k) 1.5) (at 3 (q)) (at 9 (not (q)))) (:metric minimize (total-time)))"""
WORDS = """( ) () [ ] [] { } , . ; : :- ?- - ? ?x _ X ' " '' \\ % # | = \\= /* */ * / + < >=
and or not imply forall exists when either at over object number increase ?duration
0 -1 0.0 1e99 1e-99 1e999 nan 1/0 1,5 \u00b2 \u0663 \u0130 \u00df e\u0301 \U0001f600 \u200b"""
ODD_WORDS = [
    *WORDS.split(),
    *["9" * 40, "9" * 5000, "(" * 3000, "\0", "\r", "\n", "\x1b", "\x85", "\ufeff", "\ufffd"],
]
ODD_VALUES = [
    *[None, True, 0, 1, 2, -1, 0.5, 1e-30, 1e99, 1e300, 10**400, float("nan"), float("inf")],
    *[
        "",
        "a",
        "\ud800",
        "\0",
        "<",
        "end-end",
        "start-end",
        [],
        [[]],
        [None],
        [[1, 2]],
        {},
        {"": 1},
    ],
]


@st.composite
def damaged(draw, source):
    """Words, or whole bracketed parts, are dropped, repeated or replaced."""
    words = re.findall(r"[\w?:-]+|\s+|.", source.text)
    rng = draw(st.randoms(use_true_random=True))
    for _ in range(rng.randint(1, 3)):
        place, other = part(words, rng), "".join(words[part(words, rng)])
        own, odd = "".join(words[place]), rng.choice(ODD_WORDS)
        choices = "", other, f"{own} {other}", f"({own})", odd, f"{own}{odd}", f"({odd} {own})"
        words[place] = [rng.choice(choices)]
    return Source(source.name, "".join(words))


def part(words, rng):
    start = end = rng.choice([i for i, word in enumerate(words) if word.strip()] or [0])
    depth = 0
    while end < len(words) and (end == start or depth > 0):
        depth += (words[end] in ("(", "[")) - (words[end] in (")", "]"))
        end += 1
    return slice(start, end)


@st.composite
def edited(draw, data):
    """Still JSON, with values dropped, copied or replaced."""
    data, rng = json.loads(json.dumps(data)), draw(st.randoms(use_true_random=True))
    for _ in range(rng.randint(1, 2)):
        (holder, key), (other, other_key) = (rng.choice(list(slots(data))) for _ in range(2))
        holder[key] = json.loads(json.dumps(rng.choice([rng.choice(ODD_VALUES), other[other_key]])))
        if rng.random() < 0.1:
            del holder[key]
    return Source("saved.json", json.dumps(data))


def slots(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from slots(holder[key])


def pddl(folder):
    return [read_source(ROOT / folder / f"{name}.pddl") for name in ("domain", "problem")]


def example(path):
    return read_source(ROOT / "domains" / path)


TASKS = {
    "axioms": pddl("tests/cases/stratified-derived-negation"),
    "costs": pddl("tests/cases/cost-from-static-function"),
    "effects": pddl("tests/cases/when-inside-when"),
    "durative": [Source("timed.pddl", TIMED)],
    "table": [Source("table.pl", TABLE)],
}
PLANS = {
    "ordered": (pddl("domains/crew"), example("crew/crew.pl"), example("crew/one-by-one.plan")),
    "parallel": (pddl("domains/crew"), example("crew/crew.pl"), example("crew/hasty.plan")),
    "timed": (TASKS["durative"], None, Source("plan", "3.01: (a o) [1.0]\n4.5: (a k) [0.833]")),
    "terms": ([read_source(FLASHLIGHT)], None, example("flashlight/batteries.plan")),
    "json": (TASKS["table"], None, Source("plan", '{"plan": ["wrap(a)", 1.5], "cost": 2}')),
    "nested": (TASKS["table"], None, Source("plan", "[wrap(a), wrap('a')].")),
}


def assert_understood_or_placed(sources, table=None):
    diagnostics = check(sources, table)
    assert all(each.file and each.hint for each in diagnostics)
    assert all(f"{each.message}{each.hint}".isprintable() for each in diagnostics)
    if all(each.severity == "warning" for each in diagnostics):
        with suppress(InputError):
            ground(read_model(sources, table))


@pytest.mark.parametrize("name", TASKS)
@fuzzed
@given(data=st.data())
def test_damaged_tasks(name, data):
    for place, source in enumerate(sources := TASKS[name]):
        changed = data.draw(damaged(source))
        assert_understood_or_placed([*sources[:place], changed, *sources[place + 1 :]])


@fuzzed
@given(damaged(Source("table.pl", OVERLAY)))
def test_damaged_tables_beside_pddl(table):
    assert_understood_or_placed(pddl("domains/logistics"), table)


@fuzzed
@given(st.text() | st.lists(st.sampled_from(ODD_WORDS)).map(" ".join))
def test_any_text(text):
    assert_understood_or_placed([Source("task", text)])
    with suppress(InputError):
        satplan.validate(model_for("terms"), Source("plan", text))


@cache
def model_for(plan):
    return read_model(*PLANS[plan][:2])


@pytest.mark.parametrize("name", PLANS)
@fuzzed
@given(data=st.data())
def test_damaged_plans(name, data):
    with suppress(InputError):
        result = satplan.validate(model_for(name), data.draw(damaged(PLANS[name][2])))
        report = validation_report(result, fix=False)
        assert report.text().encode() and json.dumps(report.data(), allow_nan=False)


@cache
def saved_net(kind):
    if kind == "durative":
        return net_data(satplan.solve(satplan.TaskText(pddl("domains/canal"))).plan.schedule)
    return net_data(satplan.net(model_for("ordered"), PLANS["ordered"][2]))


@pytest.mark.parametrize("kind", ["resources", "durative"])
@fuzzed
@given(data=st.data())
def test_edited_nets(kind, data):
    with suppress(InputError):
        net = satplan.load_net(data.draw(edited(saved_net(kind))))
        assert net_report(net).text().encode()
        assert all(net.render(form).encode() for form in ("html", "dot", "mmd"))
        again = satplan.load_net(Source("again.json", net.render("json")))
        assert len(again.actions) == len(net.actions)


@cache
def saved_rules():
    return ruleset_data(satplan.compile_rules(satplan.TaskText(pddl("domains/sussman"))).rules)


@fuzzed
@given(st.data())
def test_edited_rules(data):
    with suppress(InputError, satplan.NoRule):
        rules = read_ruleset(data.draw(edited(saved_rules())))
        assert hash(rules.rules) and all(hash(rule.distinct) for rule in rules.general_rules)
        assert all(
            isinstance(kind, str) for r in rules.general_rules for kind in r.variables.values()
        )
        rules.action_for(rules.rules[0].true if rules.rules else [])


@pytest.mark.parametrize("edit", [{"distinct": [["?x", []]]}, {"variables": {"?x": None}}])
def test_saved_rules_hold_only_names(edit):
    data = saved_rules() | {"general_rules": [saved_rules()["general_rules"][0] | edit]}
    with pytest.raises(InputError, match=next(iter(edit))):
        read_ruleset(Source("rules.json", json.dumps(data)))


def test_a_number_in_a_json_plan_is_no_action():
    with pytest.raises(InputError, match=r"no action `1\.5`"):
        satplan.validate(model_for("terms"), Source("plan", '{"plan": [1.5]}'))


@fuzzed
@given(damaged(Source("list", '# tasks\nd.pddl\tp.pddl\n"my d.pddl" ~/p.pddl t.pl\n./t.pl\n')))
def test_damaged_batch_lists(tmp_path, source):
    (tmp_path / "list").write_text(source.text, encoding="utf-8")
    with suppress(InputError):
        for entry in read_list(tmp_path / "list"):
            with pytest.raises(InputError):
                entry.read(None)
