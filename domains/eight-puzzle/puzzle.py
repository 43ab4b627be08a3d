"""The 8-puzzle as a Python problem. A board is its rows end to end, with `_` for the blank."""

from collections.abc import Callable

from satplan.search import Problem, search

START, GOAL = "2164_8753", "1238_4765"
APART = [[abs(a // 3 - b // 3) + abs(a % 3 - b % 3) for b in range(9)] for a in range(9)]
BESIDE = [[b for b in range(9) if APART[a][b] == 1] for a in range(9)]


def movable(board: str) -> list[str]:
    return [board[cell] for cell in BESIDE[board.index("_")]]


def slide(board: str, tile: str) -> str:
    return board.replace(tile, "*").replace("_", tile).replace("*", "_")


def moves(board: str) -> list[tuple[str, str]]:
    """Sliding a tile again takes the move back, so these are the predecessors too."""
    return [(tile, slide(board, tile)) for tile in movable(board)]


def manhattan(target: str) -> Callable[[str], int]:
    away = [{tile: APART[cell][target.index(tile)] for tile in target} for cell in range(9)]
    for distances in away:
        distances["_"] = 0
    return lambda board: sum(map(dict.__getitem__, away, board))


PUZZLE = Problem(
    START,
    moves,
    goals=[GOAL],
    estimate=manhattan(GOAL),
    predecessors=moves,
    estimate_from_start=manhattan(START),
)

if __name__ == "__main__":
    result = search(PUZZLE, "astar")
    print(f"{result.cost} moves, {result.stats.expanded} boards expanded:", *result.actions)
