"""The ground facts that each action of a plan reads and may write, and the resources it holds."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from satplan.model.footprint import Access, footprint
from satplan.model.formulas import TRUE, And, Atom, Signature
from satplan.model.lifted import Model, Step
from satplan.plans.queries import Binding, Queries
from satplan.plans.relations import World

READS, ADDS, DELETES = 1, 2, 4
Modes: TypeAlias = dict[Atom, int]
"""For each fact that an action touches, the union of the ways in which it does."""

_Expansion: TypeAlias = Callable[[World, Binding], list[Atom]]


def conflict(first: int, second: int) -> bool:
    """Only actions that just read a fact, just add it or just delete it can do so together."""
    return first != second or first not in (READS, ADDS, DELETES)


def contested(one: Modes, other: Modes) -> list[Atom]:
    """The facts because of which two actions or events keep their order."""
    return [fact for fact, mode in one.items() if fact in other and conflict(mode, other[fact])]


def users_by_fact(accesses: Iterable[tuple[int, Modes]]) -> list[dict[int, int]]:
    """For each fact on which some of these actions conflict, the mode of each that touches it."""
    users: dict[Atom, dict[int, int]] = {}
    for action, touched in accesses:
        for fact, mode in touched.items():
            users.setdefault(fact, {})[action] = mode
    return [modes for modes in users.values() if _any_conflict(list(modes.values()))]


def _any_conflict(modes: list[int]) -> bool:
    return any(conflict(modes[0], mode) for mode in modes[1:])


def fact_accesses(model: Model, steps: Sequence[Step]) -> list[Modes]:
    """Where it can, a pattern is joined to the facts that other accesses name.

    That spares ranging over whole types, and leaves out only facts that order nothing.
    """
    queries = Queries(model)
    footprints = {action: footprint(model, model.actions[action]) for action in dict(steps)}
    read_by_pattern = {
        read.atom.signature
        for each in footprints.values()
        for read in each.reads
        if read.parameters
    }
    naming: dict[int, list[tuple[int, _Expansion]]] = {action: [] for action in footprints}
    joining: dict[int, list[tuple[int, _Expansion]]] = {action: [] for action in footprints}
    for action, each in footprints.items():
        for mode, accesses in (READS, each.reads), (ADDS, each.adds), (DELETES, each.deletes):
            joined = [access for access in accesses if _may_join(access, mode, read_by_pattern)]
            named = [access for access in accesses if access not in joined]
            naming[action].append((mode, _expansion(queries, named)))
            if joined:
                joining[action].append((mode, _expansion(queries, map(_among_named, joined))))
    world = static_world(model)
    modes: dict[Step, Modes] = {step: {} for step in steps}
    _note(model, modes, naming, world)
    if any(joining.values()):
        world.update(World(fact for touched in modes.values() for fact in touched))
        _note(model, modes, joining, world)
    return [modes[step] for step in steps]


def held_resources(model: Model, steps: Sequence[Step]) -> list[tuple[Atom, ...]]:
    """For each action, the distinct resources of which it holds one unit."""
    if not any(action.uses for action in model.actions):
        return [()] * len(steps)
    queries = Queries(model)
    world = static_world(model)
    uses = {
        action: _expansion(queries, [Access(*use) for use in model.actions[action].uses])
        for action in dict(steps)
    }
    return [tuple(dict.fromkeys(uses[step.action](world, model.binding(step)))) for step in steps]


def static_world(model: Model) -> World:
    return World(fact for fact in model.init if model.is_static(fact))


def _may_join(access: Access, mode: int, read_by_pattern: set[Signature]) -> bool:
    """Of two patterns that may conflict, one has to name the facts on which they do."""
    if mode == ADDS or not access.parameters:
        return False
    return mode == READS or access.atom.signature not in read_by_pattern


def _among_named(access: Access) -> Access:
    return access._replace(guard=And((access.atom, access.guard)))


def _expansion(queries: Queries, accesses: Iterable[Access]) -> _Expansion:
    plain, patterns = [], []
    for atom, parameters, guard in accesses:
        if parameters or guard != TRUE:
            patterns.append(queries.instances(atom, parameters, guard))
        else:
            plain.append(atom)

    def expand(world: World, binding: Binding) -> list[Atom]:
        facts = [atom.bind(binding) for atom in plain]
        for instances in patterns:
            facts += instances(world, binding)
        return facts

    return expand


def _note(
    model: Model,
    modes: dict[Step, Modes],
    expansions: dict[int, list[tuple[int, _Expansion]]],
    world: World,
) -> None:
    for step, touched in modes.items():
        binding = model.binding(step)
        for mode, expand in expansions[step.action]:
            for fact in expand(world, binding):
                touched[fact] = touched.get(fact, 0) | mode
