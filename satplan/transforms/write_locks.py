"""Which events may happen at the same time: here unified-planning and PDDL 2.1 differ.

It lets one event read what another writes. It does not let two write one fluent, even the same
value. So every write also takes a lock, and conflicts on anything but a lock do not count.
"""

from collections.abc import Iterable
from dataclasses import replace

from satplan.model.formulas import Atom
from satplan.model.lifted import Action, Effect, Model

_LOCK = "written "


def with_locks(model: Model, fluents: Iterable[str]) -> Model:
    names = set(fluents)

    def lock(atom: Atom) -> list[tuple[Atom, bool]]:
        held = Atom(_LOCK + atom.name, atom.args)
        return [(held, False), (held, True)] if atom.name in names else []

    def locking(effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        locks = [e._replace(atom=atom, adds=adds) for e in effects for atom, adds in lock(e.atom)]
        return (*effects, *locks)

    def locked(action: Action) -> Action:
        rest = action.durative
        rest = rest and rest._replace(end_effects=locking(rest.end_effects))
        return action._replace(effects=locking(action.effects), durative=rest)

    literals = [
        literal._replace(atom=atom, adds=adds)
        for literal in model.timed_literals
        for atom, adds in [(literal.atom, literal.adds), *lock(literal.atom)]
    ]
    return replace(model, actions=tuple(map(locked, model.actions)), timed_literals=tuple(literals))


def written_twice(contested: str) -> str | None:
    """The fact, if a conflict is about its lock."""
    return contested.replace(_LOCK, "", 1) if contested.startswith(f"({_LOCK}") else None
