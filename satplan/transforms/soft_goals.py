"""Soft goals compiled away (Keyder and Geffner, 2009): an action forgoes each, at its price."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from satplan.model.constraints import Preference, violated_name, violations
from satplan.model.formulas import (
    TRUE,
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
from satplan.semantics.snap import FREE
from satplan.semantics.soft_goals import wanted
from satplan.semantics.trajectory import bindings
from satplan.transforms.transformation import MADE_UP, Transformation, transformed

_ACTING = Atom("still acting")
_ACTIONS = Atom("real actions")


def without_preferences(model: Model) -> Model:
    """The same plans. Where the metric is a sum, none costs more; any other metric is dropped."""
    plain = replace(model, preferences=(), penalties={}, priced_from=None)
    if any(map(violated_name, function_terms(model.metric))):
        return replace(plain, metric=None, maximizes=False, general_cost=False)
    return plain


def probed(model: Model) -> Transformation:
    """With an action that needs each soft goal, so that grounding gives its literals."""
    probes = [
        Action(met, each.parameters, wanted(each), (Effect(met, True),), FREE)
        for place, each in model.counted_preferences.items()
        for met in [_about("met", place, each.parameters)]
    ]
    return _finished(model, model.actions, probes, [])


def settled_at_the_end(model: Model) -> Transformation:
    """After the last real action, the soft goals are collected or forgone in a fixed order.

    So each plan has one ending, and a search has no more states than that. It is for plain tasks.
    """
    further, facts, goals = list[Action](), [_ACTING], list[Formula]()
    last: Formula = TRUE
    for number, preference in model.counted_preferences.items():
        own = preference.parameters
        earlier = tuple(Parameter(f"{name} earlier", kind) for name, kind in own)
        settled, settled_earlier = (_about("settled", number, each) for each in (own, earlier))
        follows = _about("follows", number, own + earlier)
        instances = [settled.bind(binding) for binding in bindings(model, own)]
        facts += [Atom(follows.name, b.args + a.args) for a, b in pairwise(instances)]
        in_turn = [
            last,
            Not(settled),
            *[for_all(earlier, Or((Not(follows), settled_earlier)))] * bool(own),
        ]
        effects = Effect(settled, True), Effect(_ACTING, False)
        step = Action(settled, own, And(tuple(in_turn)), effects, FREE)
        further += [step.extended([wanted(preference)])]
        further += [_priced(model, preference, step.extended([negation(wanted(preference))]))]
        goals += instances
        last = instances[-1] if instances else last
    actions = tuple(action.extended([_ACTING]) for action in model.actions)
    return _finished(model, actions, further, goals, *facts)


def waived_at_any_time(model: Model) -> Transformation:
    """Each soft goal must hold, or have been waived by an action that needs nothing.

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
) -> Transformation:
    functions, metric = dict(model.functions), model.metric
    if metric is not None:
        functions |= {violations(each.name): Fraction(0) for each in model.preferences}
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
        preferences=(),
        penalties={},
        priced_from=None,
    )
