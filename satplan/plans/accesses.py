"""The ground facts that each action of a plan reads and may write, and the resources it holds."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from satplan.model.footprint import Access, footprint
from satplan.model.formulas import TRUE, And, Atom
from satplan.model.lifted import Model, Step
from satplan.plans.queries import Binding, Queries
from satplan.plans.relations import World

READS, ADDS, DELETES = 1, 2, 4
Modes: TypeAlias = dict[Atom, int]
"""For each fact that an action touches, the union of the ways in which it does."""

_Expansion: TypeAlias = Callable[[World, Binding], list[Atom]]


def fact_accesses(model: Model, steps: Sequence[Step]) -> list[Modes]:
    """Reads of facts that no action of the plan writes may be left out: they order nothing."""
    queries = Queries(model)
    world = _static_world(model)
    reads: dict[int, _Expansion] = {}
    writes: dict[int, list[tuple[int, _Expansion]]] = {}
    for action in {step.action for step in steps}:
        read, added, deleted = footprint(model, model.actions[action])
        reads[action] = _expansion(queries, [_among_written(access) for access in read])
        writes[action] = [
            (ADDS, _expansion(queries, added)),
            (DELETES, _expansion(queries, deleted)),
        ]
    modes: dict[Step, Modes] = {step: {} for step in steps}
    for step, touched in modes.items():
        binding = model.binding(step)
        for mode, expand in writes[step.action]:
            _note(touched, expand(world, binding), mode)
    world.update(World({fact: None for touched in modes.values() for fact in touched}))
    for step, touched in modes.items():
        _note(touched, reads[step.action](world, model.binding(step)), READS)
    return [modes[step] for step in steps]


def held_resources(model: Model, steps: Sequence[Step]) -> list[tuple[Atom, ...]]:
    """For each action, the distinct resources of which it holds one unit."""
    queries = Queries(model)
    world = _static_world(model)
    uses = {
        action: _expansion(queries, [Access(*use) for use in model.actions[action].uses])
        for action in {step.action for step in steps}
    }
    return [tuple(dict.fromkeys(uses[step.action](world, model.binding(step)))) for step in steps]


def _static_world(model: Model) -> World:
    return World(fact for fact in model.init if model.is_static(fact))


def _among_written(read: Access) -> Access:
    """Joins a pattern to the written facts, where it would otherwise range over whole types."""
    return read._replace(guard=And((read.atom, read.guard))) if read.parameters else read


def _expansion(queries: Queries, accesses: Sequence[Access]) -> _Expansion:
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


def _note(touched: Modes, facts: list[Atom], mode: int) -> None:
    for fact in facts:
        touched[fact] = touched.get(fact, 0) | mode
