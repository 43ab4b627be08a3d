"""The Towers of Hanoi by problem reduction."""

from collections.abc import Iterator
from typing import NamedTuple

from satplan.search import Reduction, reduce


class Move(NamedTuple):
    disks: int
    source: str
    target: str


def reductions(move: Move) -> Iterator[tuple[str, list[Move]]]:
    disks, source, target = move
    for spare in "ABC":
        if spare not in (source, target):
            aside, back = Move(disks - 1, source, spare), Move(disks - 1, spare, target)
            yield f"by way of {spare}", [aside, Move(1, source, target), back]


def towers(disks: int) -> Reduction[Move]:
    return Reduction(Move(disks, "A", "C"), lambda move: move.disks == 1, reductions)


if __name__ == "__main__":
    if tree := reduce(towers(3)).tree:
        for move in tree.leaves():
            print(f"{move.source} -> {move.target}")
