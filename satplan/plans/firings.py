"""An action in one state, as parts without conditional effects: only what takes place counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from satplan.model.lifted import Action, Effect, Model, Step
from satplan.plans.queries import Queries, Search
from satplan.plans.relations import World
from satplan.plans.replay import is_plain
from satplan.plans.support import Literal


class Firings:
    """`model` has each action with its plain effects, and then an action for each other effect."""

    def __init__(self, whole: Model, queries: Queries) -> None:
        actions = [a._replace(effects=tuple(filter(is_plain, a.effects))) for a in whole.actions]
        self._searches: list[list[tuple[int, Search]]] = [[] for _ in actions]
        for action, searches in zip(whole.actions, self._searches, strict=True):
            for effect in action.effects:
                if not is_plain(effect):
                    atom, adds, parameters, condition = effect
                    searches.append((len(actions), queries.search(parameters, condition)))
                    parameters = action.parameters + parameters
                    actions.append(
                        Action(action.call, parameters, condition, (Effect(atom, adds),))
                    )
        self.model = replace(whole, actions=tuple(actions))

    def parts(self, step: Step, state: World) -> list[Step]:
        found = [step]
        for part, search in self._searches[step.action]:
            binding, parameters = self.model.binding(step), self.model.actions[part].parameters
            for _ in search(state, binding):
                found.append(Step(part, tuple([binding[name] for name, _ in parameters])))
        return found

    def literals(self, parts: Sequence[Step]) -> Iterator[Literal]:
        for part in parts:
            binding = self.model.binding(part)
            for effect in self.model.actions[part.action].effects:
                yield effect.atom.bind(binding), effect.adds
