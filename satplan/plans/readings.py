"""The ground actions that a line of a plan can stand for.

In PDDL there is one, unless the action has `:vars`. In a table, alternatives share a name, and a
call may leave out parameters.
"""

from collections.abc import Iterator

from satplan.model.formulas import And, Atom, Parameter, Signature, conjuncts
from satplan.model.lifted import Model, Step
from satplan.semantics.actions import Interpreter
from satplan.semantics.queries import Binding, Search


class Readings:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._schemas: dict[Signature, list[int]] = {}
        for index, action in enumerate(model.actions):
            self._schemas.setdefault(action.call.signature, []).append(index)
        self._spelled_out = {
            signature: first
            for signature, (first, *others) in self._schemas.items()
            if not others and self._names(first) == model.actions[first].call.args
        }
        self._searches: dict[int, Search] = {}

    def only(self, call: Atom) -> Step | None:
        """The one reading, if it does not depend on the state."""
        if (action := self._spelled_out.get(call.signature)) is not None:
            return Step(action, call.args)
        match list(self._matches(call)):
            case [(action, binding, [])]:
                return self._step(action, binding)
        return None

    def applicable(self, call: Atom, run: Interpreter) -> list[Step]:
        """The readings whose precondition holds, in written order."""
        found: dict[Step, None] = {}
        for action, binding, hidden in self._matches(call):
            if action not in self._searches:
                precondition = self._model.actions[action].precondition
                self._searches[action] = run.queries.search(hidden, precondition)
            for _ in self._searches[action](run.state, binding):
                found[self._step(action, binding)] = None
        return list(found)

    def nearest(self, call: Atom, run: Interpreter) -> Step | None:
        """The reading that lacks least, whose failure is the one worth reporting.

        Each meets the static conditions first, and then each other one that it still can.
        """
        scored = []
        for action, binding, hidden in self._matches(call):
            parts, met = conjuncts(self._model.actions[action].precondition), And(())
            for part in sorted(parts, key=lambda part: not self._model.is_static_literal(part)):
                wider = And((*met.parts, part))
                if any(True for _ in run.queries.search(hidden, wider)(run.state, dict(binding))):
                    met = wider
            for _ in run.queries.search(hidden, met)(run.state, binding):
                scored.append((len(parts) - len(met.parts), self._step(action, binding)))
                break
        return min(scored, default=(0, None))[1]

    def _matches(self, call: Atom) -> Iterator[tuple[int, Binding, list[Parameter]]]:
        """Each action that fits the call, with the parameters that it binds and leaves out."""
        for index in self._schemas.get(call.signature, ()):
            action = self._model.actions[index]
            if (binding := action.call.match(call)) is not None:
                yield (
                    index,
                    binding,
                    [each for each in action.parameters if each.name not in binding],
                )

    def _names(self, action: int) -> tuple[str, ...]:
        return tuple([name for name, _ in self._model.actions[action].parameters])

    def _step(self, action: int, binding: Binding) -> Step:
        return Step(action, tuple([binding[name] for name in self._names(action)]))
