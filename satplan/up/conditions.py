"""Boolean expressions to negation normal form."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from unified_planning.model import FNode, OperatorKind, Variable

from satplan.model.formulas import (
    EQUALITY,
    FALSE,
    TRUE,
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    Parameter,
    all_of,
)
from satplan.readers.pddl.expressions import MAX_NESTING
from satplan.transforms.constraints import Constraint, Modality
from satplan.up.symbols import TRUTH, Scope, unsupported
from satplan.up.values import Values, is_numeric

Lookups: TypeAlias = dict[Parameter, Formula]
"""A variable for each nested term, and the condition that only the term's value meets."""

_MODALITIES: dict[OperatorKind, Modality] = {
    OperatorKind.ALWAYS: "always",
    OperatorKind.SOMETIME: "sometime",
    OperatorKind.AT_MOST_ONCE: "at-most-once",
    OperatorKind.SOMETIME_BEFORE: "sometime-before",
    OperatorKind.SOMETIME_AFTER: "sometime-after",
}


class Conditions:
    """A translator of conditions. Each call makes new variables, so no quantifiers share one."""

    def __init__(self, values: Values) -> None:
        self.values, self.symbols = values, values.symbols

    def formula(self, node: FNode, scope: Scope, positive: bool = True, depth: int = 0) -> Formula:
        if depth > MAX_NESTING:
            raise unsupported(f"conditions nested over {MAX_NESTING} levels deep")

        def inner(part: FNode, sign: bool = True, more: Scope | None = None) -> Formula:
            return self.formula(part, scope | more if more else scope, sign == positive, depth + 1)

        def joined(both: bool, *parts: Formula) -> Formula:
            return all_of(parts) if both == positive else Or(parts)

        match node.node_type:
            case OperatorKind.BOOL_CONSTANT:
                return TRUE if node.is_true() == positive else FALSE
            case OperatorKind.NOT:
                return inner(node.arg(0), False)
            case OperatorKind.AND | OperatorKind.OR:
                return joined(node.is_and(), *map(inner, _operands(node)))
            case OperatorKind.IMPLIES:
                return joined(False, inner(node.arg(0), False), inner(node.arg(1)))
            case OperatorKind.IFF:
                left, right = node.args
                ways = [joined(True, inner(left, way), inner(right, way)) for way in (True, False)]
                return joined(False, *ways)
            case OperatorKind.EXISTS | OperatorKind.FORALL:
                bound = self.declare(node.variables())
                quantifier = Exists if node.is_exists() == positive else Forall
                return quantifier(tuple(bound.values()), inner(node.arg(0), more=bound))
        return self._literal(node, scope, positive)

    def constraints(self, nodes: Iterable[FNode], scope: Scope) -> Iterator[Constraint]:
        for node in nodes:
            if node.is_and() or node.is_forall():
                bound = self.declare(node.variables()) if node.is_forall() else {}
                yield from self.constraints(node.args, scope | bound)
            elif node.node_type in _MODALITIES or node.is_bool_constant():
                operands = tuple(self.formula(part, scope) for part in node.args or [node])
                modality = _MODALITIES.get(node.node_type, "always")
                yield Constraint(modality, operands, tuple(scope.values()))
            else:
                raise unsupported(f"the trajectory constraint `{node}`")

    def declare(self, variables: Iterable[Variable]) -> Scope:
        promote = self.symbols.problem.environment.expression_manager.auto_promote
        return {promote(v)[0]: self.symbols.variable(v.name, v.type) for v in variables}

    def fact(self, fluent: FNode, scope: Scope, lookups: Lookups, *value: str) -> Atom:
        terms = [self.term(argument, scope, lookups) for argument in fluent.args]
        return Atom(self.symbols.fluents[fluent.fluent().name], (*terms, *value))

    def term(self, node: FNode, scope: Scope, lookups: Lookups) -> str:
        if parameter := scope.get(node):
            return parameter.name
        if node.is_constant():
            return self.symbols.word(node)
        if is_numeric(node):
            variable, lookups[variable] = self.values.result(node, scope)
            return variable.name
        variable = self.symbols.variable("value", node.type)
        if node.type.is_bool_type():
            cases = [
                And((Atom(EQUALITY, (variable.name, word)), self.formula(node, scope, truth)))
                for truth, word in TRUTH.items()
            ]
            lookups[variable] = Or(tuple(cases))
        elif node.is_fluent_exp():
            lookups[variable] = self.fact(node, scope, lookups, variable.name)
        else:
            raise unsupported(f"`{node}` as an argument")
        return variable.name

    def _literal(self, node: FNode, scope: Scope, positive: bool) -> Formula:
        """A nested term has just one value, so `exists` serves under either sign."""
        lookups: Lookups = {}
        atom = self._atom(node, scope, lookups)
        literal = atom if positive else Not(atom)
        return Exists(tuple(lookups), all_of([*lookups.values(), literal])) if lookups else literal

    def _atom(self, node: FNode, scope: Scope, lookups: Lookups) -> Atom:
        if node.is_fluent_exp():
            return self.fact(node, scope, lookups)
        if node in scope:
            return Atom(EQUALITY, (scope[node].name, TRUTH[True]))
        if not (node.is_equals() or node.is_le() or node.is_lt()):
            raise unsupported(f"the condition `{node}`")
        left, right = sorted(node.args, key=lambda side: not side.is_fluent_exp())
        if is_numeric(left):
            return self.values.comparison(node, scope)
        if left.is_fluent_exp():
            return self.fact(left, scope, lookups, self.term(right, scope, lookups))
        return Atom(EQUALITY, (self.term(left, scope, lookups), self.term(right, scope, lookups)))


def _operands(node: FNode) -> list[FNode]:
    """`a & b & c ...` nests as deep as it is long."""
    flat, pending = [], [node]
    while pending:
        part = pending.pop()
        if part.node_type == node.node_type:
            pending += reversed(part.args)
        else:
            flat.append(part)
    return flat
