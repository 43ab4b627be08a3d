"""Initial values, and the tables that stand in for arithmetic that the model cannot state."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, Literal, TypeAlias

from unified_planning.model import Fluent, FNode, OperatorKind

from satplan.model.formulas import Atom, Parameter
from satplan.model.numeric import Arithmetic, Expression
from satplan.up.symbols import Scope, SymbolTable, unsupported

Row: TypeAlias = tuple[str, ...]

_SIGNS: dict[OperatorKind, Literal["+", "-", "*", "/"]] = {
    OperatorKind.PLUS: "+",
    OperatorKind.MINUS: "-",
    OperatorKind.TIMES: "*",
    OperatorKind.DIV: "/",
}
_FOLDS: dict[OperatorKind, Callable[[Any, Any], Any]] = {
    OperatorKind.PLUS: operator.add,
    OperatorKind.MINUS: operator.sub,
    OperatorKind.TIMES: operator.mul,
    OperatorKind.DIV: Fraction,
    OperatorKind.LE: operator.le,
    OperatorKind.LT: operator.lt,
    OperatorKind.EQUALS: operator.eq,
}


def is_numeric(typed: Fluent | FNode) -> bool:
    return bool(typed.type.is_int_type() or typed.type.is_real_type())


class Values:
    """Gathers the model's initial facts and functions. `f(x) = y` is the fact `(f x y)`."""

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self._problem = symbols, symbols.problem
        self.functions: dict[Atom, Fraction] = {}
        self.facts: list[Atom] = []
        self.least: dict[str, Fraction] = {}
        """The least value of each function that has been written."""
        self._stated: defaultdict[str, dict[Row, FNode]] = defaultdict(dict)
        # `initial_values` would write every default into the problem, false facts included.
        for term, value in self._problem.explicit_initial_values.items():
            self._stated[term.fluent().name][tuple(map(symbols.word, term.args))] = value
        self._defaults = {f.name: value for f, value in self._problem.fluents_defaults.items()}
        for fluent in self._problem.fluents:
            if not is_numeric(fluent):
                self.facts += self._initial_facts(fluent)

    def expression(self, node: FNode, scope: Scope) -> Expression:
        """A duration, which the model can work out itself."""
        if node.node_type not in _SIGNS:
            return self.number(node, scope)
        operands = tuple(self.expression(operand, scope) for operand in node.args)
        return Arithmetic(_SIGNS[node.node_type], operands)

    def number(self, node: FNode, scope: Scope) -> Fraction | Atom:
        if node.is_constant():
            return Fraction(node.constant_value())
        if node.is_fluent_exp() and all(arg in scope or arg.is_constant() for arg in node.args):
            name, word = self.symbols.fluents[node.fluent().name], self.symbols.word
            if name not in self.least:
                self._write(name, self._numbers(node.fluent()))
            return Atom(name, tuple(scope[a].name if a in scope else word(a) for a in node.args))
        term, table = self._table(node, scope, of_fluents=True)
        self._write(term.name, table)
        return term

    def comparison(self, node: FNode, scope: Scope) -> Atom:
        """A static fact that holds where this comparison of integer parameters does."""
        term, table = self._table(node, scope, of_fluents=False)
        self.facts += [Atom(term.name, row) for row, holds in table.items() if holds]
        return term

    def result(self, node: FNode, scope: Scope) -> tuple[Parameter, Atom]:
        """A variable, and a static fact that holds where it is this sum or product."""
        term, table = self._table(node, scope, of_fluents=False)
        words = {row: self.symbols.word_for(value) for row, value in table.items()}
        self.facts += [Atom(term.name, (*row, word)) for row, word in words.items()]
        variable = Parameter(self.symbols.fresh("?n"), self.symbols.type_of(words.values()))
        return variable, Atom(term.name, (*term.args, variable.name))

    def _initial_facts(self, fluent: Fluent) -> list[Atom]:
        name, stated = self.symbols.fluents[fluent.name], self._stated[fluent.name]
        default = self._defaults.get(fluent.name)
        if default is None and any(row not in stated for row in self._rows(fluent)):
            raise unsupported(f"undefined initial values: give `{fluent.name}` a default")
        if fluent.type.is_bool_type():
            values = self._all(fluent) if default is not None and default.is_true() else stated
            return [Atom(name, row) for row, value in values.items() if value.is_true()]
        word = self.symbols.word
        return [Atom(name, (*row, word(value))) for row, value in self._all(fluent).items()]

    def _rows(self, fluent: Fluent) -> Iterator[Row]:
        types = [self.symbols.type_name(parameter.type) for parameter in fluent.signature]
        return self.symbols.rows(types, fluent.name)

    def _all(self, fluent: Fluent) -> dict[Row, FNode]:
        stated, default = self._stated[fluent.name], self._defaults.get(fluent.name)
        return stated if default is None else dict.fromkeys(self._rows(fluent), default) | stated

    def _write(self, name: str, table: dict[Row, Any]) -> None:
        exact = {value: Fraction(value) for value in set(table.values())}
        self.functions |= {Atom(name, row): exact[value] for row, value in table.items()}
        self.least[name] = min(exact.values(), default=Fraction(0))

    @cached_property
    def _unchanging(self) -> set[str]:
        return {fluent.name for fluent in self._problem.get_static_fluents()}

    def _numbers(self, fluent: Fluent) -> dict[Row, Any]:
        if fluent.name not in self._unchanging:
            raise unsupported(f"costs or durations that depend on the changing `{fluent.name}`")
        return {row: value.constant_value() for row, value in self._all(fluent).items()}

    def _table(self, node: FNode, scope: Scope, of_fluents: bool) -> tuple[Atom, dict[Row, Any]]:
        """The node's value for every binding of its variables under which it has one."""
        if not of_fluents and any(part.is_fluent_exp() for part in _parts(node)):
            raise unsupported(f"numeric fluents outside costs and durations: `{node}`")
        free = list(dict.fromkeys(part for part in _parts(node) if part in scope))
        evaluate, table = self._compiled(node, free), {}
        for row in self.symbols.rows([scope[part].type for part in free], node):
            with suppress(LookupError, ZeroDivisionError):
                table[row] = evaluate(row)
        return Atom(self.symbols.fresh(str(node)), tuple(scope[v].name for v in free)), table

    def _compiled(self, node: FNode, free: list[FNode]) -> Callable[[Row], Any]:
        constants = self.symbols.constants
        if node in free:
            place = free.index(node)
            return lambda row: constants[row[place]]
        if node.is_constant():
            value = node.constant_value()
            return lambda _: value
        parts = [self._compiled(part, free) for part in node.args]
        if node.is_fluent_exp():
            numbers = self._numbers(node.fluent()).items()
            values = {tuple([constants[word] for word in row]): value for row, value in numbers}
            return lambda row: values[tuple([part(row) for part in parts])]
        if (fold := _FOLDS.get(node.node_type)) is None:
            raise unsupported(f"`{node}` inside a number")
        return lambda row: reduce(fold, [part(row) for part in parts])


def _parts(node: FNode) -> Iterator[FNode]:
    yield node
    for argument in node.args:
        yield from _parts(argument)
