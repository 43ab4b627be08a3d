"""The state trajectory constraints of PDDL 3 (Gerevini and Long), compiled to monitors.

What is left is a task with more goals, and with preferences on the last state alone. Only actions
and events that write to the facts of an instance of a constraint have to do with it:

- For `always` and `sometime-before`, one that may undo the formula needs its regression.
  That takes basic facts which no timed literal changes.
- Otherwise, every value of a formula is seen in the state before a writer, or in the last state.
  So a writer tests its state and notes what later tests need to know. The goal tests the last.
- In a temporal task, a plain action of its own observes what must hold at some time. No writer has
  to wait for another, and a deadline is a timed literal.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count, groupby
from math import floor, prod
from typing import NamedTuple

from satplan.model.constraints import Constraint, Modality, Preference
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
    Signature,
    all_of,
    conjuncts,
    folded,
    for_all,
    negation,
    occurrences,
    rewritten,
    signed,
    substituted,
)
from satplan.model.lifted import Action, Effect, Model, TimedLiteral
from satplan.model.numeric import Update
from satplan.semantics.actions import Interpreter
from satplan.semantics.footprint import Footprints
from satplan.semantics.queries import Binding
from satplan.semantics.snap import FREE, GAP_TIME
from satplan.semantics.trajectory import Instances, separate, sources
from satplan.transforms.transformation import MADE_UP, Transformation, transformed


def with_monitors(model: Model, gap: Fraction | None = GAP_TIME) -> Transformation:
    """The task whose plans are those of `model` that meet its hard constraints, at the same cost.

    Writers that test a formula can no longer share a step or a time. Only in a temporal task does
    that lose a sequence of events, but in any it may add to the steps or the makespan. What
    happens at a deadline can be observed one `gap` later. With None, nothing observes `sometime`:
    its writers test it, which needs no room between them.
    """
    if "constraints" not in model.features:
        return transformed(model, sound=True, complete=True)
    builder = _Builder(model, gap)
    goals = [builder.monitored(part, (), hard=True) for part in _parts(model.constraints)]
    preferences = [
        Preference(name, (Constraint("at end", (all_of(wanted),)),), parameters)
        for name, constraints, parameters in model.preferences
        for wanted in [[builder.monitored(c, parameters, hard=False) for c in _parts(constraints)]]
    ]
    return transformed(
        model,
        [(MADE_UP, action) for action in builder.observers],
        sound=True,
        complete=bool(gap) and all(_is_exact(model, each, False) for each in _all_parts(model)),
        actions=tuple(builder.actions()),
        init=tuple(dict.fromkeys([*model.init, *builder.facts])),
        goal=all_of([model.goal, *goals, *builder.goals]),
        timed_literals=tuple(sorted([*model.timed_literals, *builder.literals], key=_time)),
        general_cost=model.general_cost or bool(builder.observers),
        constraints=(),
        preferences=tuple(preferences),
    )


def with_exact_constraints(model: Model, timing: bool) -> Model:
    """A relaxation for which `with_monitors` is complete; with `timing`, in steps and times too.

    Any other constraint gives way to what it implies of the last state.
    """

    def weakened(constraints: Sequence[Constraint]) -> Iterator[Constraint]:
        for part in _parts(constraints):
            if _is_exact(model, part, timing):
                yield part
            elif part.modality == "always":
                yield part._replace(modality="at end")

    if all(_is_exact(model, part, timing) for part in _all_parts(model)):
        return model
    soft = (each._replace(constraints=(*weakened(each.constraints),)) for each in model.preferences)
    return replace(model, constraints=(*weakened(model.constraints),), preferences=tuple(soft))


def _parts(constraints: Sequence[Constraint]) -> list[Constraint]:
    return [part for constraint in constraints for part in separate(constraint)]


def _all_parts(model: Model) -> list[Constraint]:
    return _parts(
        [*model.constraints, *(c for each in model.preferences for c in each.constraints)]
    )


def _time(literal: TimedLiteral) -> Fraction:
    return literal.time


def _is_exact(model: Model, constraint: Constraint, timing: bool) -> bool:
    modality, kept = constraint.modality, _kept(model, constraint)
    is_literal = kept is not None and _sole_literal(model, kept) is not None
    if modality == "at end" or (modality == "always" and is_literal):
        return True
    return not timing and (not model.temporal or is_literal or modality in ("sometime", "within"))


def _kept(model: Model, constraint: Constraint) -> Formula | None:
    """What it lets no action make false, or not yet, if that can be regressed through them."""
    modality, (first, *_), _, _ = constraint
    if modality not in ("always", "sometime-before"):
        return None
    changing = {at.atom.signature for at in occurrences(first) if not model.is_static(at.atom)}
    timed = {literal.atom.signature for literal in model.timed_literals}
    if modality == "always" and _sole_literal(model, first):
        timed = set()
    if not changing <= model.fluent - timed:
        return None
    return first if modality == "always" else negation(first)


def _sole_literal(model: Model, formula: Formula) -> Atom | Not | None:
    """The literal that it comes to, where static facts do not make it true."""
    choices = formula.parts if isinstance(formula, Or) else (formula,)
    match [part for part in choices if not all(model.is_static(o.atom) for o in occurrences(part))]:
        case [Atom() | Not() as literal]:
            return literal
    return None


class _Monitor(NamedTuple):
    """One instance of a constraint holds if all states meet `always`, and the last `at_end`."""

    always: Formula = TRUE
    at_end: Formula = TRUE
    notes: tuple[Effect, ...] = ()


def _note(fact: Atom, *conditions: Formula, adds: bool = True) -> Effect:
    return Effect(fact, adds, condition=all_of(conditions))


class _Snap(NamedTuple):
    """A plain action, or a start or an end, with what monitors add to it."""

    writes: tuple[Effect | Update, ...]
    needs: list[Formula]
    notes: list[Effect]


class _Watch(NamedTuple):
    """A constraint that is being compiled, with all of its parameters."""

    number: int
    constraint: Constraint
    hard: bool
    instances: list[Binding]
    """Those that static facts leave open."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.constraint.parameters

    def on(self, number: int, modality: Modality, operand: Formula) -> "_Watch":
        """One with the same instances, for a part of the work."""
        part = Constraint(modality, (operand,), self.parameters)
        return self._replace(number=number, constraint=part)

    def fact(self, stem: str, *more: str) -> Atom:
        """One about each of its instances."""
        return Atom(f"{stem} {self.number}", (*(name for name, _ in self.parameters), *more))


class _Builder:
    """What the monitors so far add to the task."""

    def __init__(self, model: Model, gap: Fraction | None) -> None:
        self._model, self._gap, self._numbers = model, gap, count()
        self._start, self._footprints = Interpreter(model), Footprints(model)
        self._open = Instances(model, self._start.queries)
        self._snaps = [
            _Snap((*effects, *updates), [], [])
            for action in model.actions
            for rest in [action.durative]
            for effects, updates in [
                (action.effects, action.updates),
                (rest.end_effects, rest.end_updates) if rest else ((), ()),
            ]
        ]
        self._writers: defaultdict[Signature, list[tuple[_Snap, Effect | Update]]]
        self._writers = defaultdict(list)
        for snap in self._snaps:
            for write in snap.writes:
                self._writers[write[0].signature].append((snap, write))
        self._timed: defaultdict[Atom, list[TimedLiteral]] = defaultdict(list)
        for literal in model.timed_literals:
            self._timed[literal.atom].append(literal)
        self._deadlines: set[Fraction] = set()
        self.observers: list[Action] = []
        self.facts: list[Atom] = []
        self.goals: list[Formula] = []
        self.literals: list[TimedLiteral] = []

    def monitored(self, constraint: Constraint, outer: Sequence[Parameter], hard: bool) -> Formula:
        """Adds a constraint's monitor, and gives what the last state then has to meet."""
        parameters = (*outer, *constraint.parameters)
        # No variable of the monitor may be one of an action's.
        own = self._new_names(parameters)
        operands = tuple(self._fresh(substituted(each, own)) for each in constraint.operands)
        constraint = constraint._replace(operands=operands, parameters=_named(parameters, own))
        watch = _Watch(next(self._numbers), constraint, hard, self._open.of(constraint))
        if not watch.instances:
            return TRUE
        at_end = folded(Or, [negation(self._opened(watch)), self._at_end(watch)])
        whole = for_all(watch.parameters[len(outer) :], at_end)
        return self._fresh(substituted(whole, {own[name]: name for name, _ in outer}))

    def actions(self) -> Iterator[Action]:
        counting = [] if self._model.temporal else list(_counter({*map(floor, self._deadlines)}))
        snaps = iter(self._snaps)
        for action, start, end in zip(self._model.actions, snaps, snaps, strict=True):
            if rest := action.durative:
                condition = all_of([rest.end_condition, *end.needs])
                effects = (*rest.end_effects, *end.notes)
                rest = rest._replace(end_condition=condition, end_effects=effects)
            yield action.extended(start.needs, [*start.notes, *counting])._replace(durative=rest)

    def _opened(self, watch: _Watch) -> Formula:
        """What sets its instances apart from those that static facts settle."""
        if len(watch.instances) == prod(len(self._model.types[at.type]) for at in watch.parameters):
            return TRUE
        self.facts += map(watch.fact("open").bind, watch.instances)
        return watch.fact("open")

    def _at_end(self, watch: _Watch) -> Formula:
        modality, operands, _, _ = watch.constraint
        if modality == "at end":
            return operands[0]
        if (kept := _kept(self._model, watch.constraint)) is not None:
            excuse: Formula = FALSE
            if modality == "sometime-before":
                excuse = self._at_end(watch.on(next(self._numbers), "sometime", operands[1]))
            return self._guarded(watch.on(watch.number, "always", kept), excuse)
        if self._model.temporal and (
            modality == "within" or (modality == "sometime" and self._gap)
        ):
            return self._observed(watch)
        return self._tested(watch)

    def _guarded(self, watch: _Watch, excuse: Formula) -> Formula:
        """For a formula that must hold at first, and that no action may undo without the excuse."""
        (kept,), broken = watch.constraint.operands, watch.fact("broken")
        holds = self._start.queries.test(kept)
        harmful = dict.fromkeys((atom.signature, not sign) for atom, sign, _ in occurrences(kept))
        for binding, facts in self._instances(watch):
            timed = (each for fact in facts for each in self._timed.get(fact, ()))
            undone = any((each.atom.signature, each.adds) in harmful for each in timed)
            if undone or not holds(self._start.state, dict(binding)):
                self.facts.append(broken.bind(binding))
        for signature, adds in harmful:
            for snap, write in self._writers[signature]:
                if not isinstance(write, Effect) or write.adds != adds:
                    continue
                if _sole_literal(self._model, kept):
                    # It need read nothing more: only an add could outdo its delete.
                    after = FALSE if adds else self._hits(snap, write.atom, True)
                else:
                    after = rewritten(kept, partial(self._regressed, snap))
                safe = folded(Or, [after, excuse])
                failing = _Monitor(notes=(_note(broken, negation(safe)),))
                guards = _watched(watch, write.atom), write.condition
                monitor = _Monitor(safe) if watch.hard else failing
                self._attach(snap, watch, monitor, write.parameters, *guards)
        return Not(broken)

    def _regressed(self, snap: _Snap, literal: Atom | Not) -> Formula:
        """What must hold before the action, for the literal to hold after it."""
        atom, positive = signed(literal)
        stays = folded(And, [atom, negation(self._hits(snap, atom, False))])
        after = folded(Or, [self._hits(snap, atom, True), stays])
        return after if positive else negation(after)

    def _observed(self, watch: _Watch) -> Formula:
        """For what must hold at some time in a temporal task."""
        modality, (formula,), _, deadline = watch.constraint
        seen, in_time = watch.fact("seen"), Atom(f"in time for {deadline}")
        self._note_start(watch, [_note(seen, formula)])
        needs = [formula, self._opened(watch)]
        if modality == "within":
            needs.append(in_time)
            if deadline not in self._deadlines:
                self._deadlines.add(deadline)
                self.literals.append(
                    TimedLiteral(deadline + 2 * (self._gap or GAP_TIME), in_time, False)
                )
                self.facts.append(in_time)
        observer = Action(watch.fact("observe"), watch.parameters, all_of(needs), (_note(seen),))
        self.observers.append(observer._replace(cost=FREE))
        return seen

    def _tested(self, watch: _Watch) -> Formula:
        """For any constraint: each writer tests the state that it starts from."""
        always, at_end, notes = _monitor(watch)
        last = folded(And, [always, at_end])
        if always != TRUE and not watch.hard:
            broken = watch.fact("broken")
            always, notes = TRUE, (*notes, _note(broken, negation(always)))
            last = And((last, Not(broken)))
        monitor, model = _Monitor(always, notes=notes), self._model
        atoms = [each.atom for each in occurrences(And(watch.constraint.operands))]
        indirect = sources(model, {atom.signature for atom in atoms} & model.derived)
        instances = list(self._instances(watch))
        if watch.constraint.modality == "within":
            self._deadlines.add(watch.constraint.deadline)
            for snap in self._snaps[::2]:
                self._attach(snap, watch, monitor)
            return last
        monitor = self._sealed(watch, monitor, instances, indirect)
        direct = {fact.signature for _, facts in instances for fact in facts}
        for signature in sorted({*direct, *indirect}):
            for snap, write in self._writers[signature]:
                guard = TRUE if signature in indirect else _watched(watch, write[0])
                self._attach(snap, watch, monitor, write.parameters, guard)
        return last

    def _sealed(
        self,
        watch: _Watch,
        monitor: _Monitor,
        instances: list[tuple[Binding, list[Atom]]],
        indirect: list[Signature],
    ) -> _Monitor:
        """A timed literal can test nothing. So an action does before it, and writers then wait."""
        hidden = [at for at in self._model.timed_literals if at.atom.signature in indirect]
        due = {
            (literal.time, tuple(binding.items()))
            for binding, facts in instances
            for literal in [*hidden, *(at for fact in facts for at in self._timed.get(fact, ()))]
        }
        sealed, opens = watch.fact("sealed"), None
        if due:
            self._note_start(watch, monitor.notes)
        for time, pairs in groupby(sorted(at for at in due if at[0]), lambda at: at[0]):
            window, owed = Atom(f"before {time} {watch.number}"), watch.fact(f"owed by {time}")
            needs = And((window, owed, monitor.always))
            effects = (*monitor.notes, _note(sealed), _note(owed, adds=False))
            self.observers.append(Action(owed, watch.parameters, needs, effects, FREE))
            self.facts += [window] * (opens is None)
            self.literals += [] if opens is None else [TimedLiteral(opens, window, True)]
            self.literals.append(TimedLiteral(opens := time, window, False))
            for binding in (dict(items) for _, items in pairs):
                self.facts.append(owed.bind(binding))
                self.goals.append(Not(owed.bind(binding)))
                self.literals.append(TimedLiteral(time, sealed.bind(binding), False))
        return monitor._replace(always=And((monitor.always, Not(sealed)))) if opens else monitor

    def _instances(self, watch: _Watch) -> Iterator[tuple[Binding, list[Atom]]]:
        """Each with the basic facts and numbers that it reads, which static facts then state."""
        reads = tuple(_note(watch.fact("reads"), each) for each in watch.constraint.operands)
        footprint = self._footprints.of(Action(watch.fact("reads"), watch.parameters, TRUE, reads))
        expand = self._footprints.instances(footprint.reads)
        for binding in watch.instances:
            facts = expand(binding)
            self.facts += [_watched(watch, fact).bind(binding) for fact in facts]
            yield binding, facts

    def _note_start(self, watch: _Watch, notes: Sequence[Effect]) -> None:
        """Takes the notes of the initial state, in which no monitor has any yet."""
        for fact, adds, _, condition in notes:
            found = self._start.queries.instances(fact, watch.parameters, condition)
            self.facts += found(self._start.state, {}) if adds else ()

    def _attach(
        self,
        snap: _Snap,
        watch: _Watch,
        monitor: _Monitor,
        bound: Sequence[Parameter] = (),
        *guards: Formula,
    ) -> None:
        """Runs the monitor of each instance for which some values of `bound` meet the guards."""
        parameters = (*watch.parameters, *bound)
        for fact, adds, _, condition in monitor.notes:
            own = self._new_names(parameters)
            fires = self._fresh(substituted(all_of([*guards, condition]), own))
            snap.notes.append(Effect(fact.bind(own), adds, _named(parameters, own), fires))
        if monitor.always != TRUE:
            excused = map(negation, conjuncts(And(guards)))
            snap.needs.append(
                self._fresh(for_all(parameters, folded(Or, [*excused, monitor.always])))
            )

    def _hits(self, snap: _Snap, fact: Atom, adds: bool) -> Formula:
        """That the action adds the fact, or that it deletes it."""
        ways: list[Formula] = []
        for each in snap.writes:
            if isinstance(each, Effect) and (each.atom.signature, each.adds) == (
                fact.signature,
                adds,
            ):
                own = self._new_names(each.parameters)
                pairs = zip(each.atom.bind(own).args, fact.args, strict=True)
                fires = all_of(
                    [substituted(each.condition, own), *(Atom(EQUALITY, p) for p in pairs)]
                )
                ways.append(Exists(_named(each.parameters, own), fires) if own else fires)
        return folded(Or, ways)

    def _fresh(self, formula: Formula) -> Formula:
        """With new quantified variables, as no two quantifiers of an action may share one."""
        match formula:
            case And(parts) | Or(parts):
                return type(formula)(tuple(map(self._fresh, parts)))
            case Exists(parameters, body) | Forall(parameters, body):
                own = self._new_names(parameters)
                return type(formula)(_named(parameters, own), substituted(self._fresh(body), own))
        return formula

    def _new_names(self, parameters: Sequence[Parameter]) -> Binding:
        return {name: f"{name}#{next(self._numbers)}" for name, _ in parameters}


def _named(parameters: Sequence[Parameter], names: Binding) -> tuple[Parameter, ...]:
    return tuple(Parameter(names[name], kind) for name, kind in parameters)


def _watched(watch: _Watch, fact: Atom) -> Atom:
    """The static fact that an instance reads this one."""
    return watch.fact(f"{fact.name} is read by", *fact.args)


def _monitor(watch: _Watch) -> _Monitor:
    seen, over, owed = map(watch.fact, ("seen", "over", "owed"))
    modality, operands, _, deadline = watch.constraint
    first, second = operands[0], operands[-1]
    match modality:
        case "sometime":
            return _Monitor(at_end=Or((seen, first)), notes=(_note(seen, first),))
        case "within":
            now = And((Not(late := _late(floor(deadline))), first))
            always = Or((seen, Not(late))) if watch.hard else TRUE
            return _Monitor(always, Or((seen, now)), (_note(seen, now),))
        case "sometime-before":
            return _Monitor(always=Or((seen, negation(first))), notes=(_note(seen, second),))
        case "at-most-once":
            notes = _note(seen, first), _note(over, seen, negation(first))
            return _Monitor(always=Or((Not(over), negation(first))), notes=notes)
        case "sometime-after":
            notes = _note(owed, first, negation(second)), _note(owed, second, adds=False)
            return _Monitor(at_end=Or((second, And((Not(owed), negation(first))))), notes=notes)
    return _Monitor(always=first)


def _late(limit: int) -> Atom:
    return Atom(f"over {limit} actions")


def _counter(limits: Collection[int]) -> Iterator[Effect]:
    """The effects by which actions count themselves in binary, until the last limit is passed."""
    last = max(limits, default=0)
    bits = [Atom(f"bit {place}") for place in range(last.bit_length())]
    for place, bit in enumerate(bits):
        yield _note(bit, Not(_late(last)), *bits[:place], Not(bit))
        yield _note(bit, Not(_late(last)), *bits[:place], bit, adds=False)
    for limit in sorted(limits):
        yield _note(_late(limit), *(bit for place, bit in enumerate(bits) if limit >> place & 1))
