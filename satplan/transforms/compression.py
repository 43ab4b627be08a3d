"""Action compression: a durative action as one step, its start and straight afterwards its end.

The step needs what the start needs, and what the invariant and the end need beyond what the start
gives. No plan is lost if the action is compression-safe (Coles, Coles, Fox and Long, 2009). That
is not tested here: plans that need the action to overlap others are left to a task that splits it.
"""

from collections.abc import Iterable, Iterator, Sequence

from satplan.model.formulas import (
    EQUALITY,
    TRUE,
    And,
    Atom,
    Formula,
    Not,
    Or,
    all_of,
    conjuncts,
    is_variable,
    rewritten,
    signed,
)
from satplan.model.lifted import Action, Case, Durative, Effect, Model
from satplan.model.numeric import DURATION, Arithmetic, Comparison, Expression, Update, mapped
from satplan.semantics.resources import undoes
from satplan.transforms import durations
from satplan.transforms.transformation import Origin, Transformation, predicates, transformed


def compressed(model: Model, action: Action, comparisons: dict[str, Comparison]) -> Action | None:
    """The one step. None if plain literals cannot state how the start bears on the rest.

    Parameters that would make the start undo a later need are kept apart. That may lose plans,
    but every plan that is left holds. `?duration` is the least. `comparisons` gains any new ones.
    """
    regression = _Regression(model, action, comparisons)
    action = regression.action()
    if not regression.possible or (durative := action.durative) is None:
        return None
    starting, ending = action.effects, durative.end_effects
    needs = And((durative.invariant, durative.end_condition))
    triggers = predicates(*(e.condition for part in (ending, durative.end_updates) for e in part))
    written = {effect.atom.signature for effect in starting}
    intricate = {effect.atom.signature for effect in starting if not effect.is_plain}
    is_derived = (predicates(needs) | triggers) & model.derived
    if (
        triggers & written
        or predicates(needs) & intricate
        or (is_derived and (written or regression.changes))
    ):
        return None

    def before_start(literal: Atom | Not) -> Formula:
        atom, positive = signed(literal)
        related = _on_predicate(starting, atom)
        given = Effect(atom, positive) in related
        against = [e.atom for e in related if e.adds != positive and not (given and positive)]
        return all_of([*[literal] * (not given), *_apart(atom, against)])

    precondition = [action.precondition, *conjuncts(rewritten(needs, before_start))]
    lasting = []
    for effect in starting:
        undoing = [e for e in _on_predicate(ending, effect.atom) if effect.adds and not e.adds]
        if any(undoes(model, each, effect) for each in undoing):
            continue
        if undoing and not all(each.is_plain for each in [effect, *undoing]):
            return None
        lasting.append(effect)
        precondition += _apart(effect.atom, [each.atom for each in undoing])
    return action._replace(
        precondition=And(tuple(precondition)),
        effects=(*lasting, *ending),
        updates=action.all_updates,
        durative=None,
    )


def with_longest_runs(model: Model) -> Transformation:
    """The task with a copy, at its longest, of each action whose effects use a chosen duration."""
    copies, comparisons = [], dict(model.comparisons)
    for index, durative in model.duratives.items():
        action = model.actions[index]
        if action.uses_duration and not durations.is_fixed(action):
            for bound in durations.upper_bounds(action):
                needs = [each.atom(comparisons) for each in durations.admitting(action, bound)]
                rest = durative._replace(longest=bound)
                copy = action.extended(needs)._replace(duration=(Case((bound,)),), durative=rest)
                copies.append((Origin(index), copy))
    changes = {"comparisons": comparisons} if copies else {}
    return transformed(model, copies, sound=True, complete=True, **changes)


class _Regression:
    """An action's later conditions and updates, over the numbers before its start."""

    def __init__(self, model: Model, action: Action, comparisons: dict[str, Comparison]) -> None:
        self._model, self._action, self._comparisons = model, action, comparisons
        self._least = Arithmetic("+", action.duration[0].terms)
        self._needs: dict[Formula, None] = {}
        self.possible = True
        self.changes = [u._replace(value=self._before(u.value)) for u in action.updates]
        """The updates of the start."""

    def action(self) -> Action:
        """Its updates at the start and at the end can be applied as one."""
        action, rest = self._action, self._action.durative
        if rest is None or not (self._model.updated or action.uses_duration):
            return action
        starting, ending = list(self.changes), list[Update]()
        for update in rest.end_updates:
            update = update._replace(
                value=self._after(update.value), condition=self._formula(update.condition)
            )
            # Increases add up, also where two terms turn out to be one.
            clashing = [u for u in self.changes if not (update.additive and u.additive)]
            if own := self._on(update.term, clashing):
                self.possible &= _is_plain(update)
                starting = [each for each in starting if each not in own]
                if update.additive:
                    update = Update(
                        update.term, Arithmetic("+", (own[0].value, update.value)), False
                    )
            ending.append(update)
        effects = (e._replace(condition=self._formula(e.condition)) for e in rest.end_effects)
        invariant, end_condition = map(self._formula, rest[:2])
        rest = Durative(invariant, end_condition, tuple(effects), rest.longest, tuple(ending))
        return action.extended(list(self._needs))._replace(updates=tuple(starting), durative=rest)

    def _before(self, expression: Expression) -> Expression:
        return mapped(expression, lambda term: self._least if term == DURATION else term)

    def _after(self, expression: Expression) -> Expression:
        def value(term: Atom) -> Expression:
            own = self._on(term, self.changes)
            kept = [self._before(term)] * all(each.additive for each in own)
            return Arithmetic("+", (*kept, *(each.value for each in own))) if own else kept[0]

        return mapped(expression, value)

    def _formula(self, formula: Formula) -> Formula:
        def literal(written: Atom | Not) -> Formula:
            atom, positive = signed(written)
            if atom.name not in self._model.varying:
                return written
            relation, left, right = self._model.comparison(atom)
            atom = Comparison(relation, self._after(left), self._after(right)).atom(
                self._comparisons
            )
            return atom if positive else Not(atom)

        return rewritten(formula, literal)

    def _on(self, term: Atom, updates: Iterable[Update]) -> list[Update]:
        """Those that change the term. Others on its function are kept apart from it."""
        related = [each for each in updates if each.term.signature == term.signature]
        own = [each for each in related if each.term == term]
        others = [each.term for each in related if each.term != term]
        named = {name for name, _ in self._action.parameters}
        self.possible &= all(map(_is_plain, related)) and (
            len(own) < 2 or all(each.additive for each in own)
        )
        self.possible &= not others or all(arg in named for arg in term.args if is_variable(arg))
        self._needs |= dict.fromkeys(_apart(term, others))
        return own


def _is_plain(update: Update) -> bool:
    return not update.parameters and update.condition == TRUE


def _on_predicate(effects: Sequence[Effect], atom: Atom) -> list[Effect]:
    return [effect for effect in effects if effect.atom.signature == atom.signature]


def _apart(atom: Atom, others: Sequence[Atom]) -> Iterator[Formula]:
    for other in others:
        pairs = zip(atom.args, other.args, strict=True)
        yield Or(tuple(Not(Atom(EQUALITY, pair)) for pair in pairs if pair[0] != pair[1]))
