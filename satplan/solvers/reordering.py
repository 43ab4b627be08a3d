"""The order of a plan's actions that ends soonest, by CP-SAT.

Each action is an interval, and each pair that conflicts has a literal for which comes first. A need
picks one supplier, and every threat falls before that supplier or after the action in need. A
comparison sums the changes that come before it. The model grows with the square of the number of
actions that touch one fact.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, pairwise
from math import ceil
from typing import NamedTuple

from ortools.sat.python import cp_model

from satplan.plans.balances import Balance
from satplan.plans.conflicts import Span
from satplan.plans.reordering import OpenCondition, OrderingTerms
from satplan.plans.stn import earliest_times
from satplan.semantics.interference import conflict
from satplan.solvers.cpsat import cpsat_solver

MAX_PAIRS = 150_000
"""Past this the model takes longer to build than people wait, and is rarely improved."""
MAX_TICKS = 2**40
FIRST_BUDGET, BUDGET_GROWTH = 0.25, 3
"""In CP-SAT's deterministic seconds. Each round starts from the best order so far."""

Pair = tuple[int, int]


class Openings(NamedTuple):
    """What calendars allow, and a net that keeps to them."""

    allowed: list[list[Pair]]
    """For each action, the first and the last start in each of its windows."""
    starts: list[int]
    edges: list[Pair]


def is_within_reach(terms: OrderingTerms, lengths: Sequence[int]) -> bool:
    pairs = sum(len(modes) * (len(modes) - 1) // 2 for modes in terms.contests)
    return pairs <= MAX_PAIRS and sum(lengths) * (len(lengths) + 1) <= MAX_TICKS


def reorderings(
    terms: OrderingTerms,
    lengths: Sequence[int],
    spans: Sequence[Span] | None = None,
    openings: Openings | None = None,
) -> Iterator[tuple[list[int], int]]:
    """Ever better orders up to the best, each with a time before which no order can end.

    With `spans`, only overlapping actions change places.
    """
    # What takes no time still needs a place in the order: it gets a sliver, too thin to add up.
    stretch = lengths.count(0) + 1
    stretched, first = [length * stretch or 1 for length in lengths], None
    if openings:
        arcs = [(source, target, stretched[source]) for source, target in openings.edges]
        first = earliest_times([start * stretch for start in openings.starts], arcs)
    problem = _ReorderingModel(terms, stretched, spans, first)
    for action, allowed in enumerate(openings.allowed if openings else ()):
        problem.confine(action, [[a * stretch, (b + 1) * stretch - 1] for a, b in allowed])
    starts, budget, lower = problem.first_starts, FIRST_BUDGET, 0
    while True:
        solver = cpsat_solver(budget)
        status = solver.solve(problem.starting_from(starts))
        assert status not in (cp_model.MODEL_INVALID, cp_model.INFEASIBLE), solver.status_name()
        if status != cp_model.UNKNOWN:
            starts = [solver.value(start) for start in problem.starts]
        lower = max(lower, ceil(solver.best_objective_bound) // stretch)
        yield sorted(range(len(starts)), key=starts.__getitem__), lower
        if status == cp_model.OPTIMAL:
            return
        budget *= BUDGET_GROWTH


def _rivals(contests: Iterable[dict[int, int]]) -> list[Pair]:
    pairs = ((a, b, modes) for modes in contests for a, b in combinations(modes, 2))
    return [(a, b) for a, b, modes in pairs if conflict(modes[a], modes[b])]


def _first_starts(terms: OrderingTerms, lengths: list[int], rivals: list[Pair]) -> list[int]:
    """The given order, with each action as early as conflicts and resources allow."""
    queues = (zip(users, users[capacity:], strict=False) for capacity, users in terms.resources)
    arcs = [(first, second, lengths[first]) for first, second in chain(rivals, *queues)]
    return earliest_times([0] * len(lengths), arcs)


class _ReorderingModel:
    def __init__(
        self,
        terms: OrderingTerms,
        lengths: list[int],
        spans: Sequence[Span] | None,
        first_starts: list[int] | None,
    ) -> None:
        self._model = model = cp_model.CpModel()
        self._lengths, self._spans = lengths, spans
        rivals = _rivals(terms.contests)
        self.first_starts = first_starts or _first_starts(terms, lengths, rivals)
        self._horizon = max(map(sum, zip(self.first_starts, lengths, strict=True)), default=0)
        self._end = model.new_int_var(0, self._horizon, "")
        # With everything busy from the end onwards, a crowded fact or resource bounds the end.
        self._afterwards = model.new_interval_var(
            self._end, self._horizon + 1 - self._end, self._horizon + 1, ""
        )
        self.starts = [model.new_int_var(0, self._horizon - length, "") for length in lengths]
        self._intervals = [
            model.new_fixed_size_interval_var(start, length, "")
            for start, length in zip(self.starts, lengths, strict=True)
        ]
        self._before: dict[Pair, cp_model.LiteralT] = {}
        self._kept = set(_rivals(terms.kept))
        # Swapping two repeats changes nothing, so the search need not try it.
        for first, second in (pair for alike in terms.repeats for pair in pairwise(alike)):
            apart = spans and spans[first] != spans[second]
            same = lengths[first] == lengths[second] and not apart
            if same and self.first_starts[first] <= self.first_starts[second]:
                model.add(self.starts[first] <= self.starts[second])
        for pair in dict.fromkeys(rivals):
            self._order(*pair)
        for modes in terms.contests:
            # Implied by the pairs, but it gives bounds that they cannot.
            alone = [self._intervals[a] for a, mode in modes.items() if conflict(mode, mode)]
            if len(alone) > 2:
                model.add_no_overlap([*alone, self._afterwards])
        for balance in terms.balances:
            self._balance(balance)
        for need in terms.needs:
            self._supply(need)
        for capacity, users in terms.resources:
            if len(users) > capacity:
                held = [*(self._intervals[action] for action in users), self._afterwards]
                model.add_cumulative(held, [*[1] * len(users), capacity], capacity)
        for start, length in zip(self.starts, lengths, strict=True):
            model.add(start + length <= self._end)
        model.minimize(self._end)

    def confine(self, action: int, starts: list[list[int]]) -> None:
        domain = cp_model.Domain.from_intervals(starts)
        self._model.add_linear_expression_in_domain(self.starts[action], domain)

    def starting_from(self, starts: list[int]) -> cp_model.CpModel:
        model = self._model
        model.clear_hints()  # type: ignore[no-untyped-call]
        for variable, start in zip(self.starts, starts, strict=True):
            model.add_hint(variable, start)
        for (first, second), literal in self._before.items():
            if isinstance(literal, cp_model.IntVar):
                model.add_hint(literal, starts[first] < starts[second])
        model.add(self._end <= max(map(sum, zip(starts, self._lengths, strict=True)), default=0))
        return model

    def _order(self, first: int, second: int) -> None:
        """before(a, b) → end(a) ≤ start(b), and before(b, a) = ¬before(a, b)."""
        model, starts, lengths = self._model, self.starts, self._lengths
        kept = model.add(starts[first] + lengths[first] <= starts[second])
        apart = self._spans and not self._spans[first].overlaps(self._spans[second])
        if apart or (first, second) in self._kept:
            self._before[first, second], self._before[second, first] = True, False
            return
        literal = model.new_bool_var("")
        kept.only_enforce_if(literal)
        model.add(starts[second] + lengths[second] <= starts[first]).only_enforce_if(~literal)
        self._before[first, second], self._before[second, first] = literal, ~literal

    def _possibly_before(
        self, actions: list[int], target: int | None
    ) -> list[tuple[int, cp_model.LiteralT]]:
        if target is None:
            return [(action, True) for action in actions]
        pairs = [(action, self._before[action, target]) for action in actions if action != target]
        return [(action, literal) for action, literal in pairs if literal is not False]

    def _balance(self, balance: Balance) -> None:
        """Σ amount(c) · before(c, a) is in the range, or else outside it."""
        action, amounts, least, most, inside = balance
        before = [self._before[change, action] for change in amounts]
        total = cp_model.LinearExpr.weighted_sum(before, list(amounts.values()))
        allowed = cp_model.Domain(least, most)
        self._model.add_linear_expression_in_domain(
            total, allowed if inside else allowed.complement()
        )

    def _supply(self, need: OpenCondition) -> None:
        """chosen(s) → before(s, a) ∧ since ≤ start(s); before(t, a) → start(t) < since."""
        model = self._model
        since = model.new_int_var(0, self._horizon, "")
        choices = []
        for supplier, precedes in self._possibly_before(need.suppliers, need.action):
            choices.append(chosen := model.new_bool_var(""))
            model.add_implication(chosen, precedes)
            model.add(since <= self.starts[supplier]).only_enforce_if(chosen)
        for threat, precedes in self._possibly_before(need.threats, need.action):
            model.add(self.starts[threat] < since).only_enforce_if(precedes)
        if need.initially:
            choices.append(chosen := model.new_bool_var(""))
            model.add(since == 0).only_enforce_if(chosen)
        model.add_exactly_one(choices)
