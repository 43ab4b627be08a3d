"""A plan as a tree: each action stands under the one that it prepares."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from satplan.model.lifted import Model
from satplan.plans.replay import Link, Trace


class Chunk(NamedTuple):
    """What the action at the same place in the plan is for.

    The tree is flat, so that one thousands of levels deep can be pickled and printed.
    """

    to_get: tuple[str, ...]
    parent: int | None
    """The later action that needs `to_get`, or None for the goal."""


def causal_chunks(model: Model, trace: Trace) -> tuple[Chunk, ...]:
    """An action serves the goal if it gives part of it, and else the first action to use it."""
    supplied: list[list[Link]] = [[] for _ in trace.steps]
    for link in trace.links:
        if link.source is not None:
            supplied[link.source].append(link)
    chunks = []
    for links in supplied:
        users = [link.target for link in links]
        parent = None if None in users else next(iter(users), None)
        facts = (model.show(link.fact, link.positive) for link in links if link.target == parent)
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
