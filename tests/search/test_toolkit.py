import subprocess
import sys
from dataclasses import replace
from itertools import pairwise, product
from math import inf
from random import Random
from runpy import run_path

import pytest

from satplan.search import Problem, Reduction, reduce, search
from tasks import ROOT

EXAMPLE = run_path(ROOT / "domains" / "eight-puzzle" / "puzzle.py")
PUZZLE = EXAMPLE["PUZZLE"]
towers = run_path(ROOT / "domains" / "hanoi" / "hanoi.py")["towers"]

FEWEST, CHEAPEST = ["breadth-first", "iterative-deepening"], ["uniform-cost", "astar"]
WAYS = [("forward", False), ("forward", True), ("backward", False), ("backward", True)]
RUNS = [(m, *way) for m in [*FEWEST, *CHEAPEST, "depth-first", "greedy"] for way in WAYS] + [
    (m, "bidirectional", False) for m in [*CHEAPEST, "breadth-first", "depth-first", "greedy"]
]


def all_distances(size, edges):
    far = {
        (a, b): 0 if a == b else edges.get((a, b), inf) for a in range(size) for b in range(size)
    }
    for via, a, b in product(range(size), repeat=3):
        far[a, b] = min(far[a, b], far[a, via] + far[via, b])
    return far


def random_graph(seed, size=9):
    """With free edges, and estimates that are admissible but not consistent."""
    rng = Random(seed)
    pairs = [pair for pair in product(range(size), repeat=2) if rng.random() < 0.25]
    edges = {pair: rng.choice([0, 1, 2, 5, 9]) for pair in pairs}
    costs, lengths = all_distances(size, edges), all_distances(size, dict.fromkeys(edges, 1))
    goals, share = rng.sample(range(size), 2), [rng.uniform(0.01, 1) for _ in range(size)]
    problem = Problem(
        0,
        lambda state: [(edge, edge[1]) for edge in edges if edge[0] == state],
        goals=goals,
        cost=lambda state, _, after: edges[state, after],
        estimate=lambda state: share[state] * min(costs[state, goal] for goal in goals),
        predecessors=lambda state: [(edge, edge[0]) for edge in edges if edge[1] == state],
        estimate_from_start=lambda state: share[state] * costs[0, state],
    )
    return problem, edges, min(costs[0, g] for g in goals), min(lengths[0, g] for g in goals)


GRAPHS = [random_graph(seed) for seed in range(200)]


@pytest.mark.parametrize(("method", "direction", "tree"), RUNS)
def test_paths_are_real_and_optimal_methods_find_the_best(method, direction, tree):
    for problem, edges, cheapest, fewest in GRAPHS:
        result = search(problem, method, direction=direction, tree=tree)
        assert result.status == ("unsolvable" if fewest == inf else "solved")
        if fewest < inf:
            assert result.states[0] == 0 and result.states[-1] in problem.goals
            assert result.actions == tuple(pairwise(result.states))
            assert result.cost == sum(edges[action] for action in result.actions)
            assert method not in CHEAPEST or result.cost == cheapest
            assert method not in FEWEST or len(result.actions) == fewest
        assert (result.stats.stored == 0) == tree


@pytest.mark.parametrize("method", ["depth-first", *FEWEST])
@pytest.mark.parametrize("tree", [False, True])
def test_a_depth_limit_loses_no_path_within_it_and_proves_nothing_beyond(method, tree):
    for problem, _, _, fewest in GRAPHS:
        if 0 < fewest < inf:
            assert len(search(problem, method, tree=tree, max_depth=fewest).actions) == fewest
            assert search(problem, method, tree=tree, max_depth=fewest - 1).status == "limit"


@pytest.mark.parametrize(
    ("method", "direction", "tree"),
    [run for run in RUNS if run[0] in FEWEST + CHEAPEST and (run[0] == "astar" or not run[2])],
)
def test_the_eight_puzzle_takes_18_moves(method, direction, tree):
    result = search(PUZZLE, method, direction=direction, tree=tree)
    board = "2164_8753"
    for tile in result.actions:
        board = dict(PUZZLE.successors(board))[tile]
    assert (len(result.actions), board) == (18, "1238_4765")


def test_exhausting_the_eight_puzzle_counts_its_states():
    result = search(replace(PUZZLE, goals=()), "breadth-first")
    assert (result.status, result.stats.stored) == ("unsolvable", 181_440)


def test_limits_stop_an_endless_search():
    endless = Problem(0, lambda n: [("up", n + 1)], goals=[-1])
    result = search(endless, max_expansions=50)
    assert (result.status, result.stats.expanded) == ("limit", 50)
    assert search(endless, "depth-first", time_limit=0.01).status == "limit"


@pytest.mark.parametrize(
    ("problem", "options", "words"),
    [
        (PUZZLE, {"method": "a-star"}, "one of"),
        (PUZZLE, {"direction": "up"}, "one of"),
        (PUZZLE, {"direction": "bidirectional", "tree": True}, "graph search"),
        (replace(PUZZLE, predecessors=None), {"direction": "backward"}, "predecessors"),
        (replace(PUZZLE, goals=()), {"direction": "backward"}, "goals"),
        (replace(PUZZLE, estimate=None), {"method": "greedy"}, "estimate"),
        (replace(PUZZLE, cost=lambda *_: -1), {}, "negative cost"),
    ],
)
def test_what_a_method_lacks_is_named(problem, options, words):
    with pytest.raises(ValueError, match=words):
        search(problem, **options)


def test_the_leaves_of_the_hanoi_tree_are_legal_moves():
    pegs = {"A": [6, 5, 4, 3, 2, 1], "B": [], "C": []}
    moves = list(reduce(towers(6)).tree.leaves())
    for _, source, target in moves:
        assert pegs[source][-1] < min(pegs[target], default=7)
        pegs[target].append(pegs[source].pop())
    assert (len(moves), len(pegs["C"])) == (63, 6)


def test_a_deep_reduction_solves_each_subproblem_once():
    result = reduce(towers(3000), "depth-first")
    assert result.status == "solved" and result.stats.expanded < 3 * 3000 + 6


@pytest.mark.parametrize("method", ["breadth-first", "depth-first"])
@pytest.mark.parametrize("seed", range(40))
def test_reduction_solves_what_a_fixpoint_does_despite_cycles(method, seed):
    rng = Random(seed)
    ways = {
        goal: {way: rng.choices(range(10), k=rng.randint(1, 3)) for way in range(rng.randrange(4))}
        for goal in range(8)
    }
    solvable = {8, 9}
    for _ in ways:
        solvable |= {g for g in ways if any(solvable >= set(p) for p in ways[g].values())}
    for start in ways:
        result = reduce(Reduction(start, lambda goal: goal > 7, lambda g: ways[g].items()), method)
        assert (result.status == "solved") == (start in solvable)
        trees = [result.tree] if result.tree else []
        for tree in trees:
            parts = [part.problem for part in tree.parts]
            assert parts == ([] if tree.problem > 7 else ways[tree.problem][tree.method])
            trees += tree.parts


def test_the_toolkit_does_not_load_numpy():
    code = "import sys, satplan.search; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
