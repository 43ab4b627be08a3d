"""Grounds comparisons and numeric effects to linear forms. Static numbers are filled in."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import TypeVar

import numpy as np

from satplan.grounding.bindings import Bindings
from satplan.grounding.database import Database
from satplan.grounding.numbers import Assignment, Form, Inequality, Numbers, Product, simplest
from satplan.grounding.rows import Ints
from satplan.model.formulas import Atom, is_variable
from satplan.model.numeric import TOTAL_TIME, Comparison, Expression, Update, function_terms

NEVER, ALWAYS = -2, -1
"""In the place of a comparison's number, where no variable is left in it."""

Result = TypeVar("Result")


class FormGrounder:
    """Every term that an effect may change must be declared before anything is grounded."""

    def __init__(self, database: Database) -> None:
        self._vocabulary, self._values = database.vocabulary, database.model.functions
        self.variables: dict[Atom, int] = {}
        self.comparisons: dict[Inequality, int] = {}
        self._products: dict[Product, int] = {}
        self._forms: dict[Atom, Form] = {}

    def declare(self, term: Atom, bindings: Bindings) -> None:
        for each in map(term.bind, self._vocabulary.cases(bindings, _variables([term]))[0]):
            variable = self.variables.setdefault(each, len(self.variables))
            self._forms[each] = Form(0, ((variable, 1),))

    def compare(self, comparison: Comparison, bindings: Bindings) -> Ints:
        """For each binding, the number of the ground comparison. It is `>=` or `>`."""
        relation, left, right = comparison

        def number(binding: dict[str, str]) -> int:
            form = self.form(left, binding).plus(self.form(right, binding).times(-1))
            ground = Inequality(form, relation == ">")
            if not form.terms:
                return ALWAYS if ground.holds(()) else NEVER
            return self.comparisons.setdefault(ground, len(self.comparisons))

        numbers, cases = self._each(comparison.terms, bindings, number)
        return np.array(numbers, np.int64)[cases]

    def assignments(self, update: Update, bindings: Bindings) -> list[Assignment]:
        def ground(binding: dict[str, str]) -> Assignment:
            variable = self.variables[update.term.bind(binding)]
            return Assignment(variable, self.form(update.value, binding), update.additive)

        found, cases = self._each([update.term, *function_terms(update.value)], bindings, ground)
        return [found[case] for case in cases.tolist()]

    def form(self, expression: Expression, binding: dict[str, str]) -> Form:
        """What has no value counts as 0. Conditions see to it that nothing then reads it."""
        if isinstance(expression, Fraction):
            return Form(simplest(expression))
        if isinstance(expression, Atom):
            if (form := self._forms.get(term := expression.bind(binding))) is None:
                form = self._forms[term] = Form(simplest(self._values.get(term, 0)))
            return form
        operator, operands = expression
        forms = [self.form(operand, binding) for operand in operands]
        if operator in "+-":
            *added, last = forms
            return last.times(-1 if operator == "-" else 1).plus(*added)
        return reduce(self._product if operator == "*" else self._quotient, forms)

    def numbers(self, updates: Iterable[Sequence[Assignment]], metric: Form | None) -> Numbers:
        init = tuple(simplest(self._values.get(term, 0)) for term in self.variables)
        # The number of actions is a variable like any other, where the metric has it.
        tick = (
            [Assignment(self.variables[TOTAL_TIME], Form(1), True)]
            if TOTAL_TIME in self.variables
            else []
        )
        merged = [_merged([*each, *tick]) for each in updates]
        products, comparisons = tuple(self._products), tuple(self.comparisons)
        return Numbers(
            init, products, comparisons, merged, metric, tuple(range(len(init))), exact=False
        )

    def _product(self, left: Form, right: Form) -> Form:
        if not (left.terms and right.terms):
            return left.times(right.constant) if left.terms else right.times(left.constant)
        return self._named(Product(min(left, right), max(left, right), divides=False))

    def _quotient(self, left: Form, right: Form) -> Form:
        if not right.terms:
            return left.times(Fraction(1, right.constant) if right.constant else 0)
        return self._named(Product(left, right, divides=True))

    def _named(self, product: Product) -> Form:
        number = self._products.setdefault(product, len(self._products))
        return Form(0, ((len(self.variables) + number, 1),))

    def _each(
        self, terms: list[Atom], bindings: Bindings, work: Callable[[dict[str, str]], Result]
    ) -> tuple[list[Result], Ints]:
        """The work, done once for each meaning of the terms; and the case of each row.

        Many instances differ only in objects whose static numbers are equal.
        """
        cases = np.zeros(bindings.size, np.int64)
        for term in terms:
            own, case_of_row = self._vocabulary.cases(bindings, _variables([term]))
            meanings: dict[Form, int] = {}
            codes = [meanings.setdefault(self.form(term, case), len(meanings)) for case in own]
            cases = cases * len(meanings) + np.array(codes, np.int64)[case_of_row]
            cases = np.unique(cases, return_inverse=True)[1]
        firsts = np.unique(cases, return_index=True)[1]
        samples, order = self._vocabulary.cases(bindings.take(firsts), _variables(terms))
        return [work(samples[case]) for case in order.tolist()], cases


def _variables(terms: list[Atom]) -> list[str]:
    return list(dict.fromkeys(arg for term in terms for arg in term.args if is_variable(arg)))


def _merged(updates: list[Assignment]) -> tuple[Assignment, ...]:
    """Sure increases of one variable become one, and so does a lone `x := x + ...`."""
    by_target: dict[tuple[int, bool, tuple[int, ...]], Assignment] = {}
    for update in updates:
        variable, value, additive, condition = update
        if (variable, 1) in value.terms and not additive:
            alone = sum(other.variable == variable for other in updates) == 1
            if alone:
                update = Assignment(
                    variable, value.plus(Form(0, ((variable, -1),))), True, condition
                )
        if (earlier := by_target.get(key := (variable, update.additive, condition))) and additive:
            update = update._replace(value=update.value.plus(earlier.value))
        by_target[key] = update
    return tuple([each for each in by_target.values() if each.value != Form() or not each.additive])
