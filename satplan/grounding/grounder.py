"""Assembles the `Task` from the instances of the model's actions and axioms."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from satplan.grounding.bindings import UNIT, Bindings
from satplan.grounding.conditions import ConditionGrounder
from satplan.grounding.database import PARENT, Database
from satplan.grounding.instances import find_instances
from satplan.grounding.quantities import Quantities
from satplan.grounding.rows import Ints, Rows, distinct, joined, locate, marked, run_starts
from satplan.grounding.task import Task
from satplan.model.formulas import TRUE, Atom, Formula, Parameter, conjuncts
from satplan.model.lifted import Action, Effect, Model, Step


@dataclass(frozen=True, eq=False)
class Grounding:
    """A task with every action that may be reachable, and the way back to its names."""

    database: Database
    task: Task
    instances: list[Bindings]
    """For each action of the model, its ground actions in the order of their numbers."""
    first_actions: list[int]
    cost_scale: int
    """`Task.costs` are the model's costs times this."""

    @property
    def model(self) -> Model:
        return self.database.model

    def step(self, origin: int) -> Step:
        schema = bisect_right(self.first_actions, origin) - 1
        columns, row = self.instances[schema].columns, origin - self.first_actions[schema]
        objects = self.database.vocabulary.objects
        parameters = self.model.actions[schema].parameters
        return Step(schema, tuple([objects[columns[name][row]] for name, _ in parameters]))

    def fact(self, origin: int) -> Atom | None:
        """None for an auxiliary fact, which stands for a disjunction."""
        keys = self.database.changing.keys
        return self.database.vocabulary.atom(int(keys[origin])) if origin < len(keys) else None

    def schemas(self, task: Task) -> Iterator[tuple[Action, Ints, Bindings]]:
        """The actions of a part of the task, schema by schema: their numbers and bindings."""
        order = task.action_origins.argsort(kind="stable")
        cuts = task.action_origins[order].searchsorted(self.first_actions)
        for schema in np.diff(cuts).nonzero()[0].tolist():
            actions = order[cuts[schema] : cuts[schema + 1]]
            rows = task.action_origins[actions] - self.first_actions[schema]
            yield self.model.actions[schema], actions, self.instances[schema].take(rows)


def ground(model: Model) -> Grounding:
    model.refuse_temporal("this command")
    return _Assembly(model).grounding()


class _Assembly:
    def __init__(self, model: Model) -> None:
        database = Database(model)
        self._initial_keys = database.changing.keys
        self._tables, reachable = find_instances(database)
        # Goals that nothing adds get a number too, so that a message can name them.
        goals = [p for p in conjuncts(model.goal) if isinstance(p, Atom) and not model.is_static(p)]
        keys = joined([reachable, database.vocabulary.keys(goals, UNIT)[:, 0]])
        self._model, self._database = model, database.over(database.relations(keys))
        self._conditions = ConditionGrounder(self._database)
        self._quantities = Quantities(self._database, self._conditions)
        self._top_stratum = 1 + max((axiom.stratum for axiom in model.axioms), default=0)
        self._action_count = 0
        self._instances: list[Bindings] = []
        self._costs: list[Ints] = []
        self._preconditions: list[Rows] = []
        self._sure: list[tuple[Ints, Ints]] = []
        self._conditional: list[tuple[Ints, Ints, Rows]] = []

    def grounding(self) -> Grounding:
        model, conditions = self._model, self._conditions
        for action, bindings in zip(model.actions, self._tables, strict=False):
            self._add_action(action, bindings)
        for axiom, bindings in zip(model.axioms, self._tables[len(model.actions) :], strict=True):
            body = conditions.ground(axiom.body, bindings, axiom.stratum)
            heads = conditions.facts([axiom.head], bindings)[0]
            conditions.add_rules(heads[body.possible], body.of(body.possible))
        goal = conditions.ground(model.goal, UNIT, self._top_stratum)
        never = 2 * conditions.new_facts(int(not goal.possible[0]), self._top_stratum)
        task = self._task(distinct(joined([goal.literals, never])))
        firsts = [0, *accumulate(bindings.size for bindings in self._instances)]
        return Grounding(self._database, task, self._instances, firsts, self._quantities.scale)

    def _add_action(self, action: Action, bindings: Bindings) -> None:
        needs = self._conditions.ground(action.precondition, bindings, self._top_stratum)
        priced, costs = self._quantities.evaluate(action.cost, bindings)
        kept = needs.possible & priced
        bindings = bindings.where(kept)
        self._instances.append(bindings)
        self._costs.append(costs[kept])
        self._preconditions.append(needs.of(kept))
        groups: dict[tuple[tuple[Parameter, ...], Formula], list[Effect]] = {}
        for effect in action.effects:
            groups.setdefault((effect.parameters, effect.condition), []).append(effect)
        for (parameters, condition), effects in groups.items():
            self._add_effects(effects, parameters, condition, bindings)
        self._action_count += bindings.size

    def _add_effects(
        self,
        effects: list[Effect],
        parameters: tuple[Parameter, ...],
        condition: Formula,
        bindings: Bindings,
    ) -> None:
        actions = self._action_count + np.arange(bindings.size)
        needs = None
        if parameters or condition != TRUE:
            bindings = self._database.extend(bindings, parameters, condition)
            grounded = self._conditions.ground(condition, bindings, self._top_stratum)
            bindings, needs = bindings.where(grounded.possible), grounded.of(grounded.possible)
            actions = actions[bindings.columns[PARENT]]
        facts = self._conditions.facts([effect.atom for effect in effects], bindings)
        literals = 2 * facts + np.array([not effect.adds for effect in effects])[:, None]
        sure = known = facts >= 0
        if needs is not None:
            sure, conditional = known & (needs.lengths == 0), known & (needs.lengths > 0)
            rows = conditional.nonzero()[1]
            self._conditional.append((actions[rows], literals[conditional], needs.take(rows)))
        self._sure.append((actions[sure.nonzero()[1]], literals[sure]))

    def _effects(self) -> tuple[Rows, Rows]:
        """The effects of each action and the conditions of each effect."""
        sure = Rows.grouped(
            joined([actions for actions, _ in self._sure]),
            joined([literals for _, literals in self._sure]),
            self._action_count,
        )
        # Rows are sorted, so a delete directly follows the add of the same fact.
        sure = sure.where(run_starts(sure.values >> 1) | run_starts(sure.owners))
        if not self._conditional:
            return sure, Rows.empty(len(sure.values))
        actions = joined([sure.owners, *(actions for actions, _, _ in self._conditional)])
        literals = joined([sure.values, *(literals for _, literals, _ in self._conditional)])
        conditions = Rows.stacked(
            Rows.empty(len(sure.values)), *(needs for _, _, needs in self._conditional)
        )
        kept = actions.argsort(kind="stable")
        lengths = np.bincount(actions, minlength=self._action_count)
        return Rows(lengths, literals[kept]), conditions.take(kept)

    def _task(self, goal: Ints) -> Task:
        """Renumbers the facts, those of the state first."""
        conditions, keys = self._conditions, self._database.changing.keys
        stratum_of = {axiom.head.signature: axiom.stratum for axiom in self._model.axioms}
        named = self._database.vocabulary.split(keys)
        strata = joined(
            [np.full(size, stratum_of.get(signature, -1)) for signature, _, size in named]
            + conditions.auxiliary_strata
        )
        origins = (strata >= 0).argsort(kind="stable")
        number = origins.argsort()
        literal = (2 * number[:, None] + np.arange(2)).ravel()
        state_size = int(np.count_nonzero(strata < 0))

        def renumbered(rows: Rows) -> Rows:
            return rows.holding(literal[rows.values])

        effects, effect_conditions = self._effects()
        task = Task(
            init=marked(number[locate(keys, self._initial_keys)], state_size),
            goal=literal[goal],
            preconditions=renumbered(Rows.stacked(*self._preconditions)),
            effects=renumbered(effects),
            conditions=renumbered(effect_conditions),
            costs=joined(self._costs),
            rule_heads=number[joined(conditions.rule_heads)],
            rule_bodies=renumbered(Rows.stacked(*conditions.rule_bodies)),
            strata=strata[origins[state_size:]],
            action_origins=np.arange(self._action_count),
            fact_origins=origins,
        )
        return task.without_futile_effects() if self._conditional else task
