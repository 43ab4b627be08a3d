"""A plan as a tree: each action stands under the one that it prepares."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from satplan.model.lifted import Model
from satplan.plans.replay import Link


class Chunk(NamedTuple):
    """What the action at the same place in the plan is for.

    The tree is flat, so that one thousands of levels deep can be pickled and printed.
    """

    to_get: tuple[str, ...]
    parent: int | None
    """The later action that needs `to_get`, or None for the goal."""


def causal_chunks(model: Model, size: int, links: Sequence[Link]) -> tuple[Chunk, ...]:
    """The tree of the causal links: an action serves the goal if it can, or else its first user."""
    supplied: list[list[Link]] = [[] for _ in range(size)]
    for link in links:
        # A durative action may supply one that started before it, which would close a cycle.
        if link.source is not None and (link.target is None or link.source < link.target):
            supplied[link.source].append(link)
    chunks = []
    for given in supplied:
        users = [link.target for link in given]
        parent = None if None in users else next(iter(users), None)
        facts = (model.show(link.fact, link.positive) for link in given if link.target == parent)
        chunks.append(Chunk(tuple(facts), parent))
    return tuple(chunks)


def outline(chunks: Sequence[Chunk]) -> Iterator[tuple[int, int, bool]]:
    """From the top down: each action, its depth, and whether it is the first under its parent."""
    children: dict[int | None, list[int]] = {}
    for action, chunk in enumerate(chunks):
        children.setdefault(chunk.parent, []).append(action)
    pending = [(action, 0) for action in reversed(children.get(None, ()))]
    while pending:
        action, depth = pending.pop()
        yield action, depth, children[chunks[action].parent][0] == action
        pending += [(child, depth + 1) for child in reversed(children.get(action, ()))]
