"""The numeric part of a ground task: variables, and linear forms over them.

Each comparison is a fact, so conditions stay rows of literals. A product or a quotient of two forms
is a further variable, which the others determine. Direction `2v` is that variable `v` goes up, and
`2v + 1` that it goes down.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from math import lcm
from typing import NamedTuple, TypeAlias

Number: TypeAlias = int | Fraction

ROUNDED_SCALE = 3600
"""For values that no scale keeps whole. Solvers round to it, and it has many divisors."""
MAX_SCALE = 10**9
LEAST_REPEATS, MOST_REPEATS = 16, 1 << 17


class Rounded(Exception):
    """The numbers are beyond what a solver or a kernel holds exactly, so it has no answer."""


def simplest(value: Number) -> Number:
    """Whole numbers are far quicker than fractions."""
    return value.numerator if value.denominator == 1 else value


class Form(NamedTuple):
    """A linear form: a constant, and a factor for each of some variables, in their order."""

    constant: Number = 0
    terms: tuple[tuple[int, Number], ...] = ()

    def at(self, values: Sequence[Number]) -> Number:
        total = self.constant
        for variable, factor in self.terms:
            total += factor * values[variable]
        return total

    def times(self, factor: Number) -> "Form":
        terms = [(variable, simplest(own * factor)) for variable, own in self.terms if factor]
        return Form(simplest(self.constant * factor), tuple(terms))

    def plus(self, *others: "Form") -> "Form":
        constant, factors = self.constant, dict(self.terms)
        for other in others:
            constant += other.constant
            for variable, factor in other.terms:
                factors[variable] = factors.get(variable, 0) + factor
        terms = [(variable, simplest(factor)) for variable, factor in factors.items() if factor]
        return Form(simplest(constant), tuple(sorted(terms)))

    @property
    def denominator(self) -> int:
        return lcm(self.constant.denominator, *(factor.denominator for _, factor in self.terms))


class Product(NamedTuple):
    left: Form
    right: Form
    divides: bool
    """Whether it is the quotient instead. Where `right` is 0, nothing reads it."""

    def at(self, values: Sequence[Number]) -> Number:
        left, right = self.left.at(values), self.right.at(values)
        return simplest(Fraction(left, right) if right else 0) if self.divides else left * right


class Inequality(NamedTuple):
    """`form > 0` if it is strict, and otherwise `form >= 0`."""

    form: Form
    strict: bool = False

    def holds(self, values: Sequence[Number]) -> bool:
        return self.form.at(values) > 0 if self.strict else self.form.at(values) >= 0


class Assignment(NamedTuple):
    """A numeric effect. Those that fire on one variable are all additive, or all agree."""

    variable: int
    value: Form
    additive: bool
    condition: tuple[int, ...] = ()
    """Literals."""

    @property
    def directions(self) -> tuple[int, ...]:
        if self.additive and not self.value.terms:
            return (2 * self.variable + (self.value.constant < 0),)
        return 2 * self.variable, 2 * self.variable + 1


@dataclass(frozen=True, eq=False)
class Numbers:
    init: tuple[Number, ...]
    products: tuple[Product, ...]
    """The variables after those of the state. Each reads only earlier ones."""
    comparisons: tuple[Inequality, ...]
    """The first derived facts of the task."""
    updates: Sequence[tuple[Assignment, ...]]
    """For each action."""
    metric: Form | None
    """To be minimised at the end of a plan, if the actions' costs do not give it."""
    origins: tuple[int, ...]
    """For each variable of the state, the number that `Grounding` knows it by."""
    metric_scale: int = 1
    exact: bool = True
    """Whether every factor and every value that a plan can reach is whole."""
    scales: tuple[int, ...] = ()
    """Once `scaled`, each variable of the state is the model's value times this."""

    def with_products(self, values: Sequence[Number]) -> Sequence[Number]:
        if not self.products:
            return values
        extended = list(values)
        for product in self.products:
            extended.append(product.at(extended))
        return extended

    def helping(self, form: Form) -> list[int]:
        """The directions in which variables of the state may raise the form."""
        count, directions = len(self.init), []
        for variable, factor in form.terms:
            if variable < count:
                directions.append(2 * variable + (factor < 0))
            else:
                directions += self._under_products[variable - count]
        return directions

    def inputs(self, form: Form) -> set[int]:
        """The variables of the state that the form reads."""
        return {direction >> 1 for direction in self.helping(form)}

    @cached_property
    def _under_products(self) -> list[list[int]]:
        count, found = len(self.init), list[list[int]]()
        for left, right, _ in self.products:
            below = [
                direction
                for variable, _ in left.terms + right.terms
                for direction in (
                    found[variable - count]
                    if variable >= count
                    else [2 * variable, 2 * variable + 1]
                )
            ]
            found.append(list(dict.fromkeys(below)))
        return found

    @cached_property
    def readers(self) -> list[list[int]]:
        """For each variable of the state, the comparisons that read it."""
        readers: list[list[int]] = [[] for _ in self.init]
        for comparison, (form, _) in enumerate(self.comparisons):
            for variable in self.inputs(form):
                readers[variable].append(comparison)
        return readers

    @cached_property
    def writers(self) -> list[list[tuple[int, Assignment]]]:
        """For each variable of the state, its updates with their actions."""
        writers: list[list[tuple[int, Assignment]]] = [[] for _ in self.init]
        for action, updates in enumerate(self.updates):
            for update in updates:
                writers[update.variable].append((action, update))
        return writers

    @cached_property
    def _increments(self) -> list[set[Number]]:
        """For each variable of the state, the constants and factors in its increases."""
        values = ({u.value for _, u in writers if u.additive} for writers in self.writers)
        return [
            {number for form in forms for number in (form.constant, *dict(form.terms).values())}
            for forms in values
        ]

    def steps(self, form: Form) -> list[Number]:
        """The sizes of the steps in which increases typically move the form."""
        own = [term for term in form.terms if term[0] < len(self.init)]
        steps = [factor * each for variable, factor in own for each in self._increments[variable]]
        return [max(step, -step) for step in steps if step]

    def repeats(self, values: Sequence[Number]) -> int:
        """Twice as many as the slowest action would need for the widest gap of any comparison."""
        values = self.with_products(values)
        needed = (
            -2 * level // min(self.steps(form), default=-level)
            for form, _ in self.comparisons
            if (level := form.at(values)) < 0
        )
        return min(max([LEAST_REPEATS, *needed]), MOST_REPEATS)

    def rate(self, updates: Iterable[Assignment], form: Form) -> Number | None:
        """By how much the updates raise the form. None if that depends on the state."""
        terms = form.terms
        total: Number = 0
        read = self.inputs(Form(0, terms[bisect_left(terms, (len(self.init),)) :]))
        for variable, value, additive, condition in updates:
            if variable in read:
                return None
            for other, factor in terms[(at := bisect_left(terms, (variable,))) : at + 1]:
                if other == variable:
                    if value.terms or condition or not additive:
                        return None
                    total += factor * value.constant
        return total

    @cached_property
    def operators(self) -> list[tuple[int, tuple[int, ...], tuple[Assignment, ...]]]:
        """Each action with its sure updates; and then again with each condition and its updates."""
        sure, conditional = [], defaultdict[tuple[int, tuple[int, ...]], list[Assignment]](list)
        for action, updates in enumerate(self.updates):
            sure.append((action, (), tuple([each for each in updates if not each.condition])))
            for each in updates:
                if each.condition:
                    conditional[action, each.condition].append(each._replace(condition=()))
        return [*sure, *((*key, tuple(updates)) for key, updates in conditional.items())]

    def moves(self, needed: Sequence[bool]) -> list[list[tuple[int, Number | None]]]:
        """For each of `operators`, the needed literals of comparisons that it may help, with rates.

        The literals are numbered from the first comparison.
        """
        found: list[list[tuple[int, Number | None]]] = [[] for _ in self.operators]
        movers: defaultdict[int, list[int]] = defaultdict(list)
        for operator, (_, _, updates) in enumerate(self.operators):
            for direction in (each for update in updates for each in update.directions):
                movers[direction].append(operator)
        for literal in (literal for literal, wanted in enumerate(needed) if wanted):
            form = self.comparisons[literal >> 1].form.times(-1 if literal & 1 else 1)
            for operator in {a for direction in self.helping(form) for a in movers[direction]}:
                if (rate := self.rate(self.operators[operator][2], form)) is None or rate > 0:
                    found[operator].append((literal, rate))
        return found

    def read_by(self, forms: Iterable[Form]) -> set[int]:
        """The variables, products included, that the forms' values will ever depend on."""
        count, read = len(self.init), set[int]()
        pending = [variable for form in forms for variable, _ in form.terms]
        while pending:
            if (variable := pending.pop()) not in read:
                read.add(variable)
                if variable < count:
                    sources = [update.value for _, update in self.writers[variable]]
                else:
                    sources = list(self.products[variable - count][:2])
                pending += [other for source in sources for other, _ in source.terms]
        return read

    def projected(
        self,
        actions: Iterable[int],
        comparisons: Iterable[int],
        condition: Callable[[tuple[int, ...]], tuple[int, ...]],
    ) -> "Numbers | None":
        """For these actions and comparisons, without the variables that then go unread.

        None if all do. `condition` renumbers that of an update.
        """
        updates = [
            tuple([u._replace(condition=condition(u.condition)) if u.condition else u for u in own])
            for own in map(self.updates.__getitem__, actions)
        ]
        kept = tuple(self.comparisons[comparison] for comparison in comparisons)
        if not kept and self.metric is None:
            return None
        part = Numbers(self.init, self.products, kept, updates, self.metric, self.origins)
        read = sorted(part.read_by([form for form, _ in kept] + [self.metric or Form()]))
        return part._mapped(read, [1] * (len(self.init) + len(self.products)), self)

    def scaled(self) -> "Numbers":
        """With each variable in a unit that keeps it whole, as far as there is one."""
        count = len(self.init)
        scales = [value.denominator for value in self.init] + [1] * len(self.products)
        rounded = {count + at for at, product in enumerate(self.products) if product.divides}

        def denominator(form: Form) -> int:
            parts = (Fraction(factor, scales[variable]) for variable, factor in form.terms)
            return lcm(form.constant.denominator, *(part.denominator for part in parts))

        sources = [{update.value for _, update in writers} for writers in self.writers]
        growing = True
        while growing:
            growing = False
            for variable in set(range(len(scales))) - rounded:
                if variable < count:
                    needed = lcm(scales[variable], *map(denominator, sources[variable]))
                else:
                    left, right, _ = self.products[variable - count]
                    needed = denominator(left) * denominator(right)
                if needed > MAX_SCALE:
                    rounded.add(variable)
                    needed = ROUNDED_SCALE
                growing |= needed != scales[variable]
                scales[variable] = needed
            for variable in rounded:
                growing |= scales[variable] != ROUNDED_SCALE
                scales[variable] = ROUNDED_SCALE
        base = Numbers((), (), (), (), None, (), self.metric_scale, exact=not rounded)
        return self._mapped(range(len(scales)), scales, base)

    def _mapped(self, kept: Sequence[int], scales: Sequence[int], base: "Numbers") -> "Numbers":
        """With these variables alone, each times its scale."""
        count, numbers = len(self.init), {old: new for new, old in enumerate(kept)}

        @cache
        def moved(form: Form, scale: int = 1) -> Form:
            terms = [(numbers[old], Fraction(factor, scales[old])) for old, factor in form.terms]
            return Form(form.constant, tuple(terms)).times(scale)

        def product(old: int) -> Product:
            left, right, divides = self.products[old - count]
            whole = moved(right).denominator
            if divides:
                return Product(moved(left, scales[old] * whole), moved(right, whole), True)
            return Product(
                moved(left, scales[old]).times(Fraction(1, whole)), moved(right, whole), False
            )

        def comparison(form: Form, strict: bool) -> Inequality:
            form = moved(form, moved(form).denominator)
            # Between whole numbers, above 0 is at least 1.
            return (
                Inequality(form.plus(Form(-1)))
                if strict and base.exact
                else Inequality(form, strict)
            )

        state = [old for old in kept if old < count]
        metric_scale = 1 if self.metric is None else moved(self.metric).denominator
        return Numbers(
            init=tuple(simplest(self.init[old] * scales[old]) for old in state),
            products=tuple(product(old) for old in kept if old >= count),
            comparisons=tuple(comparison(*each) for each in self.comparisons),
            updates=[
                tuple(
                    [
                        Assignment(numbers[old], moved(value, scales[old]), additive, condition)
                        for old, value, additive, condition in updates
                        if old in numbers
                    ]
                )
                for updates in self.updates
            ],
            metric=None if self.metric is None else moved(self.metric, metric_scale),
            origins=tuple(self.origins[old] for old in state),
            metric_scale=base.metric_scale * metric_scale,
            exact=base.exact,
            scales=tuple(scales[old] * (base.scales[old] if base.scales else 1) for old in state),
        )
