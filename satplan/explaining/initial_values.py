"""Numeric excuses: the least change of an initial value that gives a plan.

More is not always better. So a change is called least only if each smaller one is refuted, or if
the next smaller is and the function is monotone.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice, zip_longest
from math import ceil
from typing import NamedTuple

from satplan.engines.inline import InlineResult
from satplan.explaining.bisection import MAX_FIXES, Bisection
from satplan.explaining.excuses import varied
from satplan.explaining.explanation import Fix, ValueChange
from satplan.explaining.monotonicity import Monotonicity
from satplan.explaining.oracle import QUICK_SHARE, Oracle, is_refuted
from satplan.explaining.ranges import interval
from satplan.explaining.root_causes import RootCauses
from satplan.model.directions import excess
from satplan.model.formulas import Atom, Not, occurrences
from satplan.model.lifted import Model
from satplan.model.numeric import parts
from satplan.model.request import Request
from satplan.plans.plan import Plan, checked_net, checked_plan
from satplan.plans.retiming import rescheduled
from satplan.plans.simulation import Simulation, timed_steps
from satplan.readers.pddl.metrics import repriced
from satplan.semantics.actions import Interpreter
from satplan.transforms.total_functions import valued_term

AMPLE = 100
"""Times the task's largest number: the most by which a value is moved."""
MAX_DECIMALS = 12
MAX_SINGLES = 16
"""Moves that are tried alone, before some are tried together."""
TRIAL_WORK, WORK_PER_LITERAL = 15_000, 10
"""Microseconds for a small changed task. One allowance goes to guesses, and one to each proof."""
UNDECIDED_SHARE = 2
"""Of the allowance, for guesses that end with neither a plan nor a proof."""
MAX_GROUPS = 3


class Move(NamedTuple):
    """An initial value goes up if `direction` is 1, and down if it is -1."""

    term: Atom
    direction: int
    literal: int | None = None
    """If given, it is the value of this timed literal that moves."""


Amounts = dict[Move, int]


class ValueSearch:
    """An anytime search. `refuted` says whether the task is proven to have no plan."""

    def __init__(self, oracle: Oracle, causes: RootCauses, refuted: bool) -> None:
        self.oracle, self.model = oracle, oracle.model
        self._causes, self._refuted = causes, refuted
        written = [excess(comparison) for comparison in self.model.comparisons.values()]
        written += [update.value for action in self.model.actions for update in action.all_updates]
        numbers = {part for each in written for part in parts(each) if isinstance(part, Fraction)}
        monotonicity = Monotonicity(self.model)
        self._is_harmless, is_read = cache(monotonicity.is_harmless), cache(monotonicity.is_read)
        self._terms = [
            term
            for term in self._likeliest_first()
            if is_read(term.signature) or term not in self.model.functions
            # A name of several words was made up by a reader.
            if " " not in term.name.strip()
        ]
        numbers |= {self.model.functions.get(term, Fraction(0)) for term in self._terms}
        self._literals: defaultdict[Atom, list[int]] = defaultdict(list)
        for place, literal in enumerate(self.model.timed_literals):
            if literal.value is not None and is_read(literal.atom.signature):
                self._literals[literal.atom].append(place)
                numbers.add(literal.value)
        self.unit = min(map(_last_place, {Fraction(1), *numbers}))
        self._ample = ceil(
            AMPLE * max(abs(number) for number in {Fraction(1), *numbers}) / self.unit
        )
        work = TRIAL_WORK + WORK_PER_LITERAL * causes.reach.scope.task.size
        self._trials = ceil(oracle.allowance / work)
        self._outcomes: dict[frozenset[tuple[Move, int]], InlineResult] = {}

    def fixes(self) -> Iterator[tuple[Fix, ...]]:
        """Ever more and smaller fixes. No two change the same value."""
        fixes: tuple[Fix, ...] = ()
        for search in islice(self._starts(), MAX_FIXES):
            earlier = fixes
            for fix in search.shrinking():
                yield (fixes := (*earlier, fix))
            smallest = self._is_least(search)
            assert search.plan
            yield (fixes := (*earlier, search.fix(search.plan)._replace(smallest=smallest)))

    def old(self, move: Move) -> Fraction | None:
        if move.literal is None:
            return self.model.functions.get(move.term)
        return self.model.timed_literals[move.literal].value

    def value(self, move: Move, amount: int) -> Fraction:
        """A term that has none starts from 0, which is its first amount."""
        old = self.old(move)
        return (
            -move.direction * self.unit if old is None else old
        ) + move.direction * amount * self.unit

    def changed(self, amounts: Amounts) -> Model:
        values, literals = dict(self.model.functions), list(self.model.timed_literals)
        for move, amount in amounts.items():
            if move.literal is None:
                values[move.term] = self.value(move, amount)
            else:
                literals[move.literal] = literals[move.literal]._replace(
                    value=self.value(move, amount)
                )
        return repriced(replace(self.model, functions=values, timed_literals=tuple(literals)))

    def outcome(self, amounts: Amounts, share: float = QUICK_SHARE) -> InlineResult:
        key = frozenset(amounts.items())
        if key not in self._outcomes or (self.known(amounts).status == "not_found" and share >= 1):
            self._outcomes[key] = self.oracle.solve(self.changed(amounts), share)
        return self._outcomes[key]

    def known(self, amounts: Amounts) -> InlineResult:
        return self._outcomes.get(frozenset(amounts.items()), InlineResult("not_found"))

    def _likeliest_first(self) -> list[Atom]:
        """Those that are missing, and then by how near they are to what is out of reach."""
        model, causes = self.model, self._causes
        compared = map(causes.reach.ranges.comparison, self._blocked())
        blamed = dict.fromkeys(term for comparison in compared for term in comparison.terms)
        owners = {term.args for term in blamed or model.functions if model.varies(term)}
        facts = (each for each in causes.graph.depths if isinstance(each, Atom))
        in_goal = {t.name for each in occurrences(model.goal) for t in model.numbers_read(each[0])}

        def rank(term: Atom) -> tuple[bool, ...]:
            # A capacity has the arguments of what it holds. To start where the goal wants a number
            # is a fix, but seldom the one that is meant.
            is_far = term.args not in owners
            return term.name in in_goal, is_far, term not in blamed, not model.varies(term)

        known = filter(model.functions.__contains__, [*blamed, *model.functions])
        return list(
            dict.fromkeys([*filter(None, map(valued_term, facts)), *sorted(known, key=rank)])
        )

    def _blocked(self) -> list[Atom | Not]:
        literals = (each for each in self._causes.graph.depths if isinstance(each, Atom | Not))
        return list(filter(self._causes.reach.compares, literals))

    def _starts(self) -> Iterator["_Revaluing"]:
        """Searches that have a first plan: for one value, or failing that for several."""
        own = dict.fromkeys(varied(self._terms), (None,))
        moves = [
            Move(term, way, literal)
            for term in own | self._literals
            for literal in (*own.get(term, ()), *self._literals.get(term, ()))
            for way in (1, -1)
        ]
        moves = [move for move in moves if self._most(move) and not self._is_futile(move)]
        # A load or a count that starts at 0 is seldom meant to start below it.
        moves.sort(key=lambda move: move.direction < 0 and not self.old(move))
        if self.model.temporal:
            # A wrong guess at a timed task is seldom refuted, and so takes all of its time.
            moves.sort(key=lambda move: not self._only_helps(move))
        fixed: set[Move] = set()
        undecided = 0.0
        for trial, (move, amount) in enumerate(self._guesses(moves[:MAX_SINGLES], fixed), 1):
            share = QUICK_SHARE if fixed or undecided or self.model.temporal else 1
            if (search := _Revaluing(self)).solves({move: amount}, share):
                fixed.add(move._replace(direction=0))
                yield search
            undecided += share * (self.known({move: amount}).status == "not_found")
            # Further fixes are worth less than the first.
            spent = max(undecided / UNDECIDED_SHARE, trial / self._trials)
            if spent * (1 + len(fixed)) >= 1:
                break
        for group in () if fixed else self._groups(moves):
            for turn, share in enumerate((1, QUICK_SHARE)):
                amounts = {move: self._amounts(move)[: turn + 1][-1] for move in group}
                if (search := _Revaluing(self)).needed(amounts, share):
                    yield search
                    return

    def _guesses(self, moves: list[Move], fixed: set[Move]) -> Iterator[tuple[Move, int]]:
        """Each move in turn gets its next amount, while its value is not among those `fixed`."""
        for amounts in zip_longest(*map(self._amounts, moves)):
            pairs = zip(moves, amounts, strict=True)
            yield from (
                (move, n) for move, n in pairs if n and move._replace(direction=0) not in fixed
            )

    def _groups(self, moves: list[Move]) -> list[list[Move]]:
        """All values of one function, for the likeliest functions; then all that cannot hurt."""
        alike: dict[object, list[Move]] = {}
        for move in moves:
            alike.setdefault((move.term.signature, move.direction), []).append(move)
        groups = [group for group in alike.values() if group[1:]][:MAX_GROUPS]
        harmless = list(
            {(move.term, move.literal): move for move in moves if self._only_helps(move)}.values()
        )
        return groups + [harmless] * (len(harmless) > 1 and harmless not in groups)

    def _amounts(self, move: Move) -> list[int]:
        """The most, and if that may hurt, also what comparisons lack and then a scale."""
        most, ranges = self._most(move), self._causes.reach.ranges
        if self._only_helps(move):
            return [most]
        gaps = []
        for comparison in map(ranges.comparison, self._blocked()):
            if move.term in comparison.terms:
                low, high = interval(excess(comparison), ranges.of)
                gaps += [] if isinstance(gap := max(low, -high), float) else [ceil(gap / self.unit)]
        scale = [*range(1, 5), *(2**power for power in range(3, most.bit_length()))]
        whole = (ceil(step / self.unit) for step in scale)
        guesses = [most, *gaps[:2], *(gap + 1 for gap in gaps[:1]), *whole, *scale]
        return [amount for amount in dict.fromkeys(guesses) if 0 < amount <= most]

    def _most(self, move: Move) -> int:
        """A distance or a price is not made negative."""
        old = self.old(move) or Fraction(0)
        stops = move.direction < 0 <= old and self.model.is_static(move.term)
        return int(old / self.unit) if stops else self._ample

    def _only_helps(self, move: Move) -> bool:
        return self._is_harmless(move.term.signature, move.direction)

    def _is_futile(self, move: Move) -> bool:
        """Whether any plan after the move would be one of the task as it stands."""
        opposite = move._replace(direction=-move.direction)
        return self.old(move) is not None and self._only_helps(opposite)

    def _is_least(self, search: "_Revaluing") -> bool:
        """Tries for a proof, which may turn up a smaller change instead."""
        (move, enough), *others = search.amounts.items()
        if others or not self._refuted or self.old(move) is None:
            return False
        # Static numbers decide what an action reads, and so who may share a step.
        concurrent = self.oracle.horizon is not None or self.model.temporal
        steps_may_differ = concurrent and self.model.is_static(move.term)
        if self._only_helps(move) and not steps_may_differ:
            if enough > 1 and search.solves({move: enough - 1}, 1):
                return False
            return enough == 1 or is_refuted(self.known({move: enough - 1}))
        smaller = ((move._replace(direction=way), n) for n in range(1, enough) for way in (1, -1))
        for trial, (other, amount) in enumerate(smaller):
            if trial < self._trials and search.solves({other: amount}):
                return True
            if trial >= self._trials or not is_refuted(self.known({other: amount})):
                return False
        return True


class _Revaluing(Bisection[Move]):
    def __init__(self, values: ValueSearch) -> None:
        super().__init__()
        self._values, self._horizon = values, values.oracle.horizon

    def adapted(self, plan: Plan, amounts: Amounts) -> Plan | None:
        """Its net and its cost are left for `fix` to bring up to date: they take far longer."""
        if self._values.model.temporal:
            model = self._values.changed(amounts)
            old = timed_steps(plan.instances, plan.schedule)
            timed = rescheduled(Simulation(self._values.changed(self.amounts), old), model)
            return checked_net(model, timed, plan.engine) if timed else None
        run = Interpreter(self._values.changed(amounts))
        if any(run.attempt(step) is None for step in plan.instances) or not run.at_goal():
            return None
        fits = self._horizon is None or len(self._checked(plan, amounts).steps) <= self._horizon
        return plan if fits else None

    def _checked(self, plan: Plan, amounts: Amounts) -> Plan:
        model, request = self._values.changed(amounts), Request(horizon=self._horizon)
        return checked_plan(model, plan.instances, plan.engine, request=request)

    def solved(self, amounts: Amounts, share: float) -> Plan | None:
        return self._values.outcome(amounts, share).plan

    def fix(self, plan: Plan) -> Fix:
        values, model = self._values, self._values.model
        changes = tuple(
            ValueChange(
                model.show(move.term),
                values.old(move),
                values.value(move, amount),
                values.unit,
                None if move.literal is None else model.timed_literals[move.literal].time,
            )
            for move, amount in self.amounts.items()
        )
        if not model.temporal and plan is not values.known(self.amounts).plan:
            plan = self._checked(plan, self.amounts)
        return Fix("set", tuple(change.term for change in changes), plan, False, values=changes)


def _last_place(number: Fraction) -> Fraction:
    """1 for a whole number, 0.1 for one with one decimal, and so on."""
    places = next((n for n in range(MAX_DECIMALS) if 10**n % number.denominator == 0), MAX_DECIMALS)
    return Fraction(1, 10**places)
