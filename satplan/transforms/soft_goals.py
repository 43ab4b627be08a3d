"""Soft goals compiled away (Keyder and Geffner, 2009): an action forgoes each, at its price."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Any

from satplan.model.constraints import Constraint, Preference, violated_name, violations
from satplan.model.formulas import (
    And,
    Atom,
    Formula,
    Not,
    Or,
    Parameter,
    all_of,
    for_all,
    negation,
)
from satplan.model.lifted import Action, Case, Effect, Model
from satplan.model.numeric import TOTAL_TIME, Update, function_terms, mapped
from satplan.semantics.queries import Queries
from satplan.semantics.snap import FREE
from satplan.semantics.soft_goals import wanted
from satplan.semantics.trajectory import Instances, PreferenceInstance, violation_counts
from satplan.transforms.transformation import MADE_UP, Transformation, transformed

_ACTING = Atom("still acting")
_ACTIONS = Atom("real actions")


def without_preferences(model: Model) -> Transformation:
    """The task without preferences. No plan costs more under a sum; another metric is dropped."""
    changes: dict[str, Any] = {"preferences": (), "penalties": {}, "priced_from": None}
    if any(map(violated_name, function_terms(model.metric))):
        changes |= {"metric": None, "maximizes": False, "general_cost": False}
    return transformed(model, sound=True, complete=True, **changes)


def counted_instances(model: Model) -> list[PreferenceInstance]:
    """The instances of the preferences that bear on the metric, unless static facts meet them."""
    instances = Instances(model, Queries(model))
    return [
        (place, tuple(binding.values()))
        for place, each in model.counted_preferences.items()
        for binding in instances.of(Constraint("at end", (wanted(each),)), each.parameters)
    ]


def probed(model: Model, soft_goals: Sequence[PreferenceInstance]) -> Transformation:
    """The task with an action that needs each soft goal, so that grounding gives its literals."""
    probes = []
    for place, each in model.counted_preferences.items():
        listed, met = (_about(stem, place, each.parameters) for stem in ("listed", "met"))
        probes.append(
            Action(met, each.parameters, And((listed, wanted(each))), (Effect(met, True),))
        )
    return _finished(model, model.actions, probes, [], *_listed(soft_goals))


def settled_at_the_end(
    model: Model, soft_goals: Sequence[PreferenceInstance], lost: Sequence[PreferenceInstance]
) -> Transformation:
    """The task in which soft goals are collected or forgone at the end, in a fixed order.

    So each plan has one ending, and a search has no more states than that. It is for plain tasks.
    No plan may meet one that is `lost`, and every plan must meet any that is in neither list.
    """
    further, facts, goals = list[Action](), [_ACTING, *_listed(soft_goals)], list[Formula]()
    for place, group in groupby(sorted(soft_goals), lambda soft: soft[0]):
        own = (preference := model.preferences[place]).parameters
        earlier = tuple(Parameter(f"{name} earlier", kind) for name, kind in own)
        settled, follows = _about("settled", place, own), _about("follows", place, own + earlier)
        in_turn: list[Formula] = [*goals[-1:], _about("listed", place, own), Not(settled)]
        if own:
            in_turn.append(for_all(earlier, Or((Not(follows), _about("settled", place, earlier)))))
        instances = [objects for _, objects in group]
        facts += [Atom(follows.name, later + sooner) for sooner, later in pairwise(instances)]
        goals += [Atom(settled.name, objects) for objects in instances]
        effects = Effect(settled, True), Effect(_ACTING, False)
        step, formula = Action(settled, own, And(tuple(in_turn)), effects, FREE), wanted(preference)
        further += (
            step.extended([formula]),
            _priced(model, preference, step.extended([negation(formula)])),
        )
    actions = tuple(action.extended([_ACTING]) for action in model.actions)
    return _finished(model, actions, further, goals, *facts, lost=lost)


def waived_at_any_time(model: Model) -> Transformation:
    """The task in which each soft goal must hold, or be waived by an action that needs nothing.

    Those actions touch nothing else, so they add no step to a plan that has one, and no time.
    """
    further, goals = list[Action](), list[Formula]()
    for number, preference in model.counted_preferences.items():
        own, formula = preference.parameters, wanted(preference)
        waived = _about("waived", number, own)
        waiver = Action(waived, own, Not(waived), (Effect(waived, True),), FREE)
        further.append(_priced(model, preference, waiver))
        goals.append(for_all(own, Or((formula, waived))))
        if model.metric is not None:
            # Such a metric may gain by a violation, which must then be real.
            goals.append(for_all(own, Or((negation(formula), Not(waived)))))
    return _finished(model, model.actions, further, goals)


def _listed(soft_goals: Sequence[PreferenceInstance]) -> list[Atom]:
    return [Atom(f"listed {place}", objects) for place, objects in soft_goals]


def _about(stem: str, number: int, parameters: tuple[Parameter, ...]) -> Atom:
    return Atom(f"{stem} {number}", tuple(name for name, _ in parameters))


def _priced(model: Model, preference: Preference, forgoing: Action) -> Action:
    if model.metric is None:
        return forgoing._replace(cost=(Case((model.penalty(preference.name),)),))
    return forgoing._replace(updates=(Update(violations(preference.name), Fraction(1), True),))


def _finished(
    model: Model,
    actions: tuple[Action, ...],
    further: list[Action],
    goals: list[Formula],
    *facts: Atom,
    lost: Sequence[PreferenceInstance] = (),
) -> Transformation:
    functions, metric = dict(model.functions), model.metric
    counts = violation_counts(model, lost)
    if metric is not None:
        functions |= {
            violations(name): Fraction(counts.get(name, 0)) for name, *_ in model.preferences
        }
        if not model.temporal and TOTAL_TIME in function_terms(metric):
            functions[_ACTIONS], tick = Fraction(0), Update(_ACTIONS, Fraction(1), True)
            actions = tuple(each._replace(updates=(*each.updates, tick)) for each in actions)
            metric = mapped(metric, lambda term: _ACTIONS if term == TOTAL_TIME else term)
    return transformed(
        model,
        [(MADE_UP, action) for action in further],
        sound=True,
        complete=True,
        actions=actions,
        init=(*model.init, *facts),
        goal=all_of([model.goal, *goals]),
        functions=functions,
        metric=metric,
        base_cost=model.base_cost + sum(model.penalty(name) * n for name, n in counts.items()),
        preferences=(),
        penalties={},
        priced_from=None,
    )
