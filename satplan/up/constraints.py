"""State invariants and trajectory constraints, compiled into every action and the goal.

Every state of a plan comes just before an action or is the last. So each action tests the state
that it starts from, and notes in a fact what later tests need to know. The goal tests the last.
"""

from collections.abc import Iterable
from functools import partial

from unified_planning.model import FNode, OperatorKind

from satplan.model.formulas import And, Atom, Formula, Not, Or, for_all
from satplan.model.lifted import Effect
from satplan.up.conditions import Conditions
from satplan.up.symbols import Scope, unsupported


class Constraints:
    def __init__(self, conditions: Conditions, nodes: Iterable[FNode]) -> None:
        self.always: list[Formula] = []
        self.at_end: list[Formula] = []
        self.notes: list[Effect] = []
        self._conditions = conditions
        for node in nodes:
            self._add(node, {})

    def _add(self, node: FNode, scope: Scope) -> None:
        if node.is_and():
            for part in node.args:
                self._add(part, scope)
        elif node.is_forall():
            self._add(node.arg(0), scope | self._conditions.declare(node.variables()))
        else:
            self._add_single(node, scope)

    def _add_single(self, node: FNode, scope: Scope) -> None:
        parameters = tuple(scope.values())
        everywhere = partial(for_all, parameters)

        def holds(index: int, positive: bool = True) -> Formula:
            return self._conditions.formula(node.arg(index), scope, positive)

        def noted(stem: str, condition: Formula) -> Atom:
            fact = Atom(self._conditions.vocabulary.fresh(stem), tuple(p.name for p in parameters))
            self.notes.append(Effect(fact, True, parameters, condition))
            return fact

        match node.node_type:
            case OperatorKind.BOOL_CONSTANT:
                self.always.append(everywhere(self._conditions.formula(node, scope)))
            case OperatorKind.ALWAYS:
                self.always.append(everywhere(holds(0)))
            case OperatorKind.SOMETIME:
                self.at_end.append(everywhere(Or((noted("seen", holds(0)), holds(0)))))
            case OperatorKind.SOMETIME_BEFORE:
                self.always.append(everywhere(Or((noted("seen", holds(1)), holds(0, False)))))
            case OperatorKind.AT_MOST_ONCE:
                over = noted("over", And((noted("seen", holds(0)), holds(0, False))))
                self.always.append(everywhere(Or((Not(over), holds(0, False)))))
            case OperatorKind.SOMETIME_AFTER:
                owed = noted("owed", And((holds(0), holds(1, False))))
                self.notes.append(Effect(owed, False, parameters, holds(1)))
                self.at_end.append(everywhere(Or((holds(1), And((Not(owed), holds(0, False)))))))
            case _:
                raise unsupported(f"the trajectory constraint `{node}`")
