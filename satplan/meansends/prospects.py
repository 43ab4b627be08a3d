"""Which differences can never be reduced, so that no work is spent on the others beside them."""

from functools import cached_property

from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.grounding.grounder import ground
from satplan.meansends.patterns import Difference, PatternIndex, given_by
from satplan.model.formulas import Atom, signed
from satplan.model.lifted import Model


class Prospects:
    def __init__(self, model: Model) -> None:
        self._model, self._derived = model, model.derived
        self._givers = PatternIndex(
            (given_by(effect), True) for action in model.actions for effect in action.effects
        )

    @cached_property
    def _reachable(self) -> set[Atom | None] | None:
        # Open variables make operators that can never run by the hundred. Authors write few.
        has_variables = any(action.parameters for action in self._model.actions)
        return _reachable_facts(self._model) if has_variables else None

    def has_no_operator(self, difference: Difference) -> bool:
        return not self._givers[difference] and signed(difference)[0].signature not in self._derived

    def is_out_of_reach(self, difference: Difference) -> bool:
        """True only if no state that can be reached has it. The first call grounds the task."""
        return (
            self._reachable is not None
            and isinstance(difference, Atom)
            and difference not in self._reachable
            and difference.signature not in self._derived
        )


def _reachable_facts(model: Model) -> set[Atom | None]:
    grounding = ground(model)
    layers = Scope(grounding, grounding.task).distances.literal_layers
    origins = grounding.task.fact_origins
    reached = origins[layers[: 2 * len(origins) : 2] < UNREACHED]
    return {*model.init, *map(grounding.fact, reached.tolist())}
