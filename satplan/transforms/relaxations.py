"""Relaxations: tasks that ask less of a plan than their source does."""

from collections.abc import Iterable
from fractions import Fraction

from satplan.model.formulas import (
    TRUE,
    And,
    Atom,
    Formula,
    Not,
    Or,
    Parameter,
    Signature,
    conjuncts,
    rewritten,
)
from satplan.model.lifted import Action, Case, Effect, Model
from satplan.model.numeric import DURATION, Arithmetic, Expression, Update
from satplan.semantics.snap import FREE
from satplan.transforms.transformation import (
    Origin,
    Transformation,
    signatures,
    transformed,
    with_effects,
)


def never_deleting(model: Model, signature: Signature) -> Transformation:
    """The delete relaxation of one predicate. It may lose plans that need such a fact false."""

    def sparing(effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        return tuple(e for e in effects if e.adds or e.atom.signature != signature)

    return transformed(model, sound=False, complete=False, actions=with_effects(model, sparing))


def never_decreasing(model: Model, function: Signature) -> Transformation:
    """The task without the effects that decrease a function. It may lose plans that need it low."""

    def decreases(update: Update) -> bool:
        match update.value:
            case Arithmetic("-", [_]):
                return update.additive
        return update.additive and isinstance(update.value, Fraction) and update.value < 0

    def kept(updates: tuple[Update, ...]) -> tuple[Update, ...]:
        return tuple(u for u in updates if u.term.signature != function or not decreases(u))

    def sparing(action: Action) -> Action:
        rest = action.durative
        rest = rest and rest._replace(end_updates=kept(rest.end_updates))
        return action._replace(updates=kept(action.updates), durative=rest)

    actions = tuple(map(sparing, model.actions))
    return transformed(model, sound=False, complete=False, actions=actions)


def with_wider_durations(model: Model, changes: Iterable[tuple[int, Fraction]]) -> Transformation:
    """The task in which each of these actions may be that much longer, or shorter if negative."""
    actions = list(model.actions)
    for index, change in changes:
        action = actions[index]
        if change < 0:
            cases = (Case((*terms, change), condition) for terms, condition in action.duration)
            actions[index] = action._replace(duration=tuple(cases))
        elif (durative := action.durative) and durative.longest is not None:
            longest = Arithmetic("+", (durative.longest, change))
            actions[index] = action._replace(durative=durative._replace(longest=longest))
    return transformed(model, sound=False, complete=True, actions=tuple(actions))


def with_instant_runs(model: Model) -> Transformation:
    """The task with an unguarded copy of each action that may take no time, if there is one.

    Such an action has no inside, so a valid plan may ignore its invariant.
    """
    zeros = [_zero(term) for term, value in model.functions.items() if value <= 0]
    names = {zero.name for zero in zeros}

    def vanishing(duration: Expression) -> list[Formula]:
        """It is zero or less only if one of these holds."""
        if isinstance(duration, Fraction):
            return [TRUE] if duration <= 0 else []
        if model.varies(duration):
            return [TRUE]
        if isinstance(duration, Atom):
            return [_zero(duration)] if _zero(duration).name in names else []
        cases = list(map(vanishing, duration.operands))
        if duration.operator == "-":
            return [TRUE]
        if duration.operator == "max":
            return [And(tuple(Or(tuple(each)) for each in cases))] if all(cases) else []
        return [case for each in cases for case in each]

    copies = []
    for index, action in enumerate(model.actions):
        if action.durative and conjuncts(action.durative.invariant):
            sums = (Arithmetic("+", case.terms) for case in action.duration)
            if cases := [case for duration in sums for case in vanishing(duration)]:
                longest: Expression = Fraction(0)
                if (own := action.durative.longest) is not None and model.varies(own):
                    longest = Arithmetic("min", (own, longest))
                instant = action.durative._replace(invariant=TRUE, longest=longest)
                copy = action.extended([Or(tuple(cases))])._replace(durative=instant)
                copies.append((Origin(index), copy))
    changes = {"init": (*model.init, *zeros)} if copies else {}
    return transformed(model, copies, sound=True, complete=True, **changes)


def with_untimed_literals(model: Model) -> Transformation:
    """The task in which plain actions make the changes of the timed literals, at will and free.

    One schema stands for all that change a predicate alike, so it grounds in bulk. They have no
    events, so only its proofs are of use.
    """
    actions, allowed = dict[str, Action](), dict[Atom, None]()
    for _, atom, adds, value in model.timed_literals:
        name = f"timed {atom.name} {len(atom.args)} {adds} {value}"
        allowed[Atom(name, atom.args)] = None
        if name not in actions:
            parameters = tuple(Parameter(f"?{place}") for place in range(len(atom.args)))
            call = Atom(name, tuple(each.name for each in parameters))
            changed = call._replace(name=atom.name)
            effects = (Effect(changed, adds),) if value is None else ()
            updates = () if value is None else (Update(changed, value, False),)
            actions[name] = Action(call, parameters, call, effects, FREE, updates=updates)
    further = [(Origin(0, ()), action) for action in actions.values()]
    init = (*model.init, *allowed)
    return transformed(model, further, sound=False, complete=True, init=init, timed_literals=())


def forgetting_durations(model: Model, unknown: Iterable[int]) -> Transformation:
    """The projection of the task on all that does not depend on how long these actions take.

    A condition on anything else is met, and a duration that reads it is free. A metric that reads
    it is left out, and then nothing bounds the cost.
    """
    lost = _resting_on_durations(model, set(unknown))
    if not lost:
        return transformed(model, sound=True, complete=True)

    def met(formula: Formula) -> Formula:
        def literal(each: Atom | Not) -> Formula:
            return TRUE if signatures(model, each) & lost else each

        return rewritten(formula, literal)

    def known(updates: tuple[Update, ...]) -> tuple[Update, ...]:
        return tuple(each for each in updates if each.term.signature not in lost)

    def projected(action: Action) -> Action:
        is_free = signatures(model, TRUE, *action.duration_bounds) & lost
        if rest := action.durative:
            rest = rest._replace(
                invariant=met(rest.invariant),
                end_condition=met(rest.end_condition),
                longest=None if is_free else rest.longest,
                end_updates=known(rest.end_updates),
            )
        return action._replace(
            precondition=met(action.precondition),
            duration=FREE if is_free else action.duration,
            durative=rest,
            updates=known(action.updates),
        )

    kept = with_effects(model, lambda own: tuple(e for e in own if e.atom.signature not in lost))
    return transformed(
        model,
        sound=False,
        complete=True,
        actions=tuple(map(projected, kept)),
        axioms=tuple(axiom for axiom in model.axioms if axiom.head.signature not in lost),
        goal=met(model.goal),
        metric=None if signatures(model, TRUE, model.metric) & lost else model.metric,
    )


def _resting_on_durations(model: Model, unknown: set[int]) -> set[Signature]:
    """The functions and predicates whose values may depend on the durations of these actions."""
    if not any(model.actions[index].uses_duration for index in unknown):
        return set()
    rules = [(axiom.head, signatures(model, axiom.body)) for axiom in model.axioms]
    for index, action in enumerate(model.actions):
        rules += [
            (effect.atom, signatures(model, effect.condition)) for effect in action.all_effects
        ]
        for update in action.all_updates:
            read = signatures(model, update.condition, update.value)
            if DURATION.signature in read and index not in unknown:
                read = read - {DURATION.signature} | signatures(
                    model, TRUE, *action.duration_bounds
                )
            rules.append((update.term, read))
    lost = {DURATION.signature}
    while more := {atom.signature for atom, read in rules if read & lost} - lost:
        lost |= more
    return lost


def _zero(term: Atom) -> Atom:
    return Atom(f"zero {term.name}", term.args)
