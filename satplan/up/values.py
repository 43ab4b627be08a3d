"""Initial values, and tables of what the model's expressions cannot state."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from unified_planning.model import Fluent, FNode

from satplan.model.formulas import TRUE, Atom, Formula, Parameter, all_of
from satplan.model.lifted import Action, Model
from satplan.model.numeric import Comparison, Expression
from satplan.semantics.actions import Interpreter
from satplan.semantics.arithmetic import Undefined, value_of
from satplan.semantics.queries import Binding
from satplan.up.symbols import Scope, SymbolTable, unsupported

Row: TypeAlias = tuple[str, ...]
Lookups: TypeAlias = dict[Parameter, Formula]
"""A variable for each nested term, and the condition that only the term's value meets."""

_INTEGER = "integer "
"""The function from an integer's word to its value. No fluent's word has a space."""


def is_numeric(typed: Fluent | FNode) -> bool:
    return bool(typed.type.is_int_type() or typed.type.is_real_type())


def subexpressions(node: FNode) -> Iterator[FNode]:
    """The node and all inside it, each once."""
    seen, pending = {node}, [node]
    while pending:
        yield (part := pending.pop())
        pending += (new := [each for each in dict.fromkeys(part.args) if each not in seen])
        seen.update(new)


class Values:
    """Gathers the model's initial facts and functions. `f(x) = y` is the fact `(f x y)`."""

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self._problem = symbols, symbols.problem
        self.functions: dict[Atom, Fraction] = {}
        self.comparisons: dict[str, Comparison] = {}
        self.facts: list[Atom] = []
        self.valueless: list[str] = []
        """The numeric fluents that are used, but have no initial value at all."""
        self._written: set[Fluent | str] = set()
        self._stated: defaultdict[str, dict[Row, FNode]] = defaultdict(dict)
        # `initial_values` would write every default into the problem, false facts included.
        for term, value in self._problem.explicit_initial_values.items():
            self._stated[term.fluent().name][tuple(map(symbols.word, term.args))] = value
        self._defaults = {f.name: value for f, value in self._problem.fluents_defaults.items()}
        for fluent in self._problem.fluents:
            if not is_numeric(fluent):
                self.facts += self._initial_facts(fluent)

    def function(self, fluent: Fluent) -> str:
        """The name of a numeric fluent, whose values are written when it is first used."""
        name = self.symbols.fluents[fluent.name]
        if fluent not in self._written:
            self._written.add(fluent)
            if not (values := self._all(fluent)) and self.is_partial(fluent):
                self.valueless.append(fluent.name)
            exact = {value: Fraction(value.constant_value()) for value in set(values.values())}
            if fluent not in self._static and not all(within(fluent, n) for n in exact.values()):
                raise unsupported(f"an initial value of `{fluent.name}` outside `{fluent.type}`")
            self.functions |= {Atom(name, row): exact[value] for row, value in values.items()}
        return name

    def integer(self, variable: Parameter) -> Atom:
        """The value of a variable that ranges over integers."""
        if variable.type not in self._written:
            self._written.add(variable.type)
            rows = self.symbols.rows([variable.type], variable.type)
            self.functions |= {Atom(_INTEGER, row): Fraction(int(row[0])) for row in rows}
        return Atom(_INTEGER, (variable.name,))

    def is_partial(self, fluent: Fluent) -> bool:
        """Whether it lacks an initial value somewhere."""
        if fluent.name in self._defaults:
            return False
        return len(self._stated[fluent.name]) < self.symbols.size(self._signature(fluent))

    def varies(self, node: FNode) -> bool:
        fluents = (part.fluent() for part in subexpressions(node) if part.is_fluent_exp())
        return not self._static.issuperset(fluents)

    def tabulated(self, node: FNode, scope: Scope, value: Expression, lookups: Lookups) -> Atom:
        """A new function that has the static node's value, wherever that has one."""
        term, table = self._table(node, scope, value, lookups)
        self.functions |= {Atom(term.name, row): number for row, number in table.items()}
        return term

    def result(self, node: FNode, scope: Scope, value: Expression) -> tuple[Parameter, Atom]:
        """A variable, and a static fact that holds where it is this sum or product of integers."""
        term, table = self._table(node, scope, value, {})
        words = {row: self.symbols.word_for(int(number)) for row, number in table.items()}
        self.facts += [Atom(term.name, (*row, word)) for row, word in words.items()]
        variable = Parameter(self.symbols.fresh("?n"), self.symbols.type_of(words.values()))
        return variable, Atom(term.name, (*term.args, variable.name))

    def bindings(
        self, free: Sequence[Parameter], lookups: Lookups, what: FNode
    ) -> Iterator[Binding]:
        """Each binding of the variables, with what the lookups find in the initial state."""
        names = [variable.name for variable in free]
        rows = self.symbols.rows([variable.type for variable in free], what)
        bindings = (dict(zip(names, row, strict=True)) for row in rows)
        if not lookups:
            return bindings
        start = Interpreter(self.model((), TRUE))
        search = start.queries.search(tuple(lookups), all_of(lookups.values()))
        return (binding for binding in bindings for _ in search(start.state, binding))

    def model(self, actions: tuple[Action, ...], goal: Formula) -> Model:
        """The task with these actions, and the values that have been gathered."""
        return Model(
            str(self._problem.name),
            "pddl",
            self.symbols.types,
            actions,
            tuple(self.facts),
            goal,
            functions=self.functions,
            comparisons=self.comparisons,
        )

    def _table(
        self, node: FNode, scope: Scope, value: Expression, lookups: Lookups
    ) -> tuple[Atom, dict[Row, Fraction]]:
        free = [scope[part] for part in subexpressions(node) if part in scope]
        term, table = Atom(self.symbols.fresh(str(node)), tuple(name for name, _ in free)), {}
        for binding in self.bindings(free, lookups, node):
            with suppress(Undefined):
                table[term.bind(binding).args] = value_of(value, self.functions, binding)
        return term, table

    def _initial_facts(self, fluent: Fluent) -> list[Atom]:
        name, stated = self.symbols.fluents[fluent.name], self._stated[fluent.name]
        default = self._defaults.get(fluent.name)
        if self.is_partial(fluent):
            raise unsupported(f"undefined initial values: give `{fluent.name}` a default")
        if fluent.type.is_bool_type():
            values = self._all(fluent) if default is not None and default.is_true() else stated
            return [Atom(name, row) for row, value in values.items() if value.is_true()]
        word = self.symbols.word
        return [Atom(name, (*row, word(value))) for row, value in self._all(fluent).items()]

    def _signature(self, fluent: Fluent) -> list[str]:
        return [self.symbols.type_name(parameter.type) for parameter in fluent.signature]

    def _all(self, fluent: Fluent) -> dict[Row, FNode]:
        stated, default = self._stated[fluent.name], self._defaults.get(fluent.name)
        if default is None:
            return stated
        rows = self.symbols.rows(self._signature(fluent), fluent.name)
        return dict.fromkeys(rows, default) | stated

    @cached_property
    def _static(self) -> set[Fluent]:
        return set(self._problem.get_static_fluents())


def within(fluent: Fluent, value: Fraction) -> bool:
    low, high = fluent.type.lower_bound, fluent.type.upper_bound
    return bool((low is None or low <= value) and (high is None or value <= high))
