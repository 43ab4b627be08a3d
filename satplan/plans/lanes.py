"""The resources that a temporal net's actions hold, and the times at which each is closed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import groupby
from operator import attrgetter

from satplan.model.formulas import Atom, Formula, conjunct_literals
from satplan.model.lifted import Model, TimedLiteral
from satplan.plans.deordering import Edge
from satplan.plans.schedule import Closure, Schedule
from satplan.semantics.arithmetic import value_of
from satplan.semantics.interference import static_world
from satplan.semantics.queries import Queries
from satplan.semantics.resources import calendars, holdings
from satplan.semantics.support import Literal


def with_resources(model: Model, net: Schedule, now: Fraction = Fraction(0)) -> Schedule:
    """The net with its resources. A fact has one unit, and a number its most holders at once.

    The model's initial state is that of the time `now`.
    """
    held = [
        [each for each in own if each.resource.name not in model.auxiliary]
        for own in holdings(model)
    ]
    if not any(held[step.action] for step in net.instances):
        return net
    show, numbers, queries, world = cache(model.show), set(), Queries(model), static_world(model)
    instances = cache(lambda holding: queries.search(holding.parameters, holding.condition))
    uses: list[dict[Atom, str]] = []
    for step in net.instances:
        binding, own = model.binding(step), {}
        for holding in held[step.action]:
            pattern, amount = holding[:2]
            for _ in instances(holding)(world, binding):
                if amount is None or value_of(amount, model.functions, binding):
                    resource = pattern.bind(binding)
                    own[resource] = show(resource)
                    if amount is not None:
                        numbers.add(own[resource])
        uses.append(own)
    actions = tuple(
        action._replace(uses=tuple(own.values()))
        for action, own in zip(net.actions, uses, strict=True)
    )
    names = {name for own in uses for name in own.values()}
    units = dict.fromkeys(sorted(names, key=_natural), 1)
    net = replace(net, actions=actions, capacities=units)
    if numbers:
        units = units | {name: len(net.lanes[name]) for name in numbers}
    edges = tuple(_with_handovers(model, net, uses))
    return replace(net, edges=edges, capacities=units, closed=_closed(model, net, now))


def _with_handovers(model: Model, net: Schedule, uses: list[dict[Atom, str]]) -> Iterator[Edge]:
    """The edges, with the reason `resource` where one is passed on and nothing else is at stake."""
    supplied: defaultdict[tuple[int | None, int | None], list[str]] = defaultdict(list)
    for giver, taker, fact in net.links:
        supplied[giver, taker].append(fact)
    show = cache(model.show)
    for edge in net.edges:
        shared = {
            atom: name for atom, name in uses[edge.source].items() if atom in uses[edge.target]
        }
        if not shared or edge.joint != "end-start":
            yield edge
            continue
        source, target = net.instances[edge.source], net.instances[edge.target]
        names = {show(atom, sign): name for atom, name in shared.items() for sign in (True, False)}
        action, binding = model.actions[target.action], model.binding(target)
        for atom, sign in _literals([action.precondition], binding) if model.varying else ():
            if (terms := model.numbers_read(atom)) and all(term in shared for term in terms):
                names[show(atom, sign)] = shared[terms[0]]
        if edge.fact not in names:
            yield edge
        elif given := [fact for fact in supplied[edge.source, edge.target] if fact not in names]:
            yield edge._replace(reason="enables", fact=given[0])
        else:
            kept = _literals(model.duratives[source.action][:2], model.binding(source))
            undone = ((each.atom.bind(binding), not each.adds) for each in action.effects)
            if lost := next((each for each in undone if each in kept), None):
                yield edge._replace(reason="protects", fact=show(*lost))
            else:
                yield edge._replace(reason="resource", fact=names[edge.fact])


def _closed(model: Model, net: Schedule, now: Fraction) -> dict[str, tuple[Closure, ...]]:
    """For each resource, when some calendar that all of its users need is against them."""
    if not model.timed_literals or not (timed := calendars(model)):
        return {}
    needed: dict[str, frozenset[Literal]] = {}
    for step, activity in zip(net.instances, net.actions, strict=True):
        if activity.uses:
            conditions = model.actions[step.action].precondition, *model.duratives[step.action][:2]
            literals = _literals(conditions, model.binding(step))
            own = frozenset(each for each in literals if each[0].signature in timed)
            for resource in activity.uses:
                needed[resource] = needed.get(resource, own) & own
    changes: defaultdict[Atom, list[TimedLiteral]] = defaultdict(list)
    for literal in model.timed_literals:
        changes[literal.atom].append(literal)
    init = set(model.init)

    @cache
    def closures(wanted: frozenset[Literal]) -> tuple[Closure, ...]:
        values = {atom: atom in init for atom, _ in wanted}
        timeline = [TimedLiteral(now, atom, value) for atom, value in values.items()]
        # At one time, an add wins over a delete.
        later = (literal for atom in values for literal in changes[atom] if literal.time >= now)
        timeline += sorted(later, key=attrgetter("time", "adds"))
        spans: list[Closure] = []
        for time, literals in groupby(timeline, attrgetter("time")):
            values |= {literal.atom: literal.adds for literal in literals}
            is_open = all(values[atom] == sign for atom, sign in wanted)
            was_open = not spans or spans[-1].end is not None
            if was_open and not is_open:
                spans.append(Closure(time, None))
            elif is_open and not was_open:
                spans[-1] = Closure(spans[-1].start, time)
        return tuple(spans)

    return {name: spans for name in net.capacities if (spans := closures(needed[name]))}


def _natural(name: str) -> tuple[str, str]:
    """A key by which `m2` comes before `m10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _literals(conditions: Iterable[Formula], binding: dict[str, str]) -> list[Literal]:
    literals = (each for condition in conditions for each in conjunct_literals(condition))
    return [(atom.bind(binding), sign) for atom, sign in literals]
