"""The one model that PDDL and difference tables both become."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import TRUE, And, Atom, Formula, Not, Parameter, Signature
from satplan.model.source import Diagnostic, InputError
from satplan.model.table import Row

TEMPORAL_COMMANDS = "`solve`, `validate`, `net`, `explain` and `repair` can"


Feature: TypeAlias = Literal["conditional effects", "axioms", "durations", "temporal"]
"""`durations` are those that a table states for plain actions."""


class Effect(NamedTuple):
    """For all `parameters` for which `condition` holds before the action: add or delete `atom`.

    Deletes apply first, so an add of the same fact wins.
    """

    atom: Atom
    adds: bool
    parameters: tuple[Parameter, ...] = ()
    condition: Formula = TRUE

    @property
    def literal(self) -> Atom | Not:
        return self.atom if self.adds else Not(self.atom)

    @property
    def is_plain(self) -> bool:
        return not self.parameters and self.condition == TRUE


class Arithmetic(NamedTuple):
    """The operator folded over the operands from the left. A lone operand of `-` is negated."""

    operator: Literal["+", "-", "*", "/", "min", "max"]
    operands: tuple["Expression", ...]


Expression: TypeAlias = Fraction | Atom | Arithmetic
"""An atom is a static function term. Only durations use `Arithmetic`."""


class Case(NamedTuple):
    """A sum of numbers and static function terms, over the variables of an action.

    It applies where `condition` holds and every function term has a value.
    """

    terms: tuple[Expression, ...]
    condition: Formula = TRUE
    """Over static predicates and equality only."""


Quantity: TypeAlias = tuple[Case, ...]
"""The first case that applies gives the value. An action whose cost has none cannot run."""

ONE: Quantity = (Case((Fraction(1),)),)


class Use(NamedTuple):
    """For all `parameters` that meet the static `condition`, one unit of `resource` is held."""

    resource: Atom
    parameters: tuple[Parameter, ...] = ()
    condition: Formula = TRUE


class Durative(NamedTuple):
    """What a durative action has beyond its start and its least duration."""

    invariant: Formula
    """Holds between the start and the end, though not at either."""
    end_condition: Formula
    end_effects: tuple[Effect, ...]
    longest: Expression | None
    """None if the duration has no upper bound."""


class TimedLiteral(NamedTuple):
    time: Fraction
    atom: Atom
    adds: bool


class Action(NamedTuple):
    """An action schema. A table's alternatives are several actions with one name."""

    call: Atom
    """The name and arguments that plans show. In a table the arguments may be objects.
    Parameters may be missing from them, as PDDL's `:vars` are."""
    parameters: tuple[Parameter, ...]
    precondition: Formula
    effects: tuple[Effect, ...]
    cost: Quantity = ONE
    duration: Quantity = ONE
    uses: tuple[Use, ...] = ()
    durative: Durative | None = None
    """If given, `precondition` and `effects` are those at the start, and `duration` is the least.
    Beside durative actions or timed literals, any other action takes no time."""

    @property
    def all_effects(self) -> tuple[Effect, ...]:
        return self.effects + (self.durative.end_effects if self.durative else ())

    def extended(self, needs: Sequence[Formula], effects: Sequence[Effect] = ()) -> "Action":
        """With further conditions and effects, at the start if it is durative."""
        precondition = And((self.precondition, *needs))
        return self._replace(precondition=precondition, effects=(*self.effects, *effects))


class Axiom(NamedTuple):
    """`head` holds for all `parameters` for which `body` holds.

    The body negates only derived predicates of lower strata. All axioms of one predicate share
    a stratum, and predicates share one only if they depend on each other.
    """

    head: Atom
    """Its arguments are exactly the names of `parameters`."""
    parameters: tuple[Parameter, ...]
    body: Formula
    stratum: int


class Step(NamedTuple):
    """A ground action: an index into `Model.actions`, and an object for each parameter."""

    action: int
    objects: tuple[str, ...]


@dataclass(frozen=True)
class Model:
    """A planning task as written, free of mistakes."""

    name: str
    syntax: Literal["pddl", "prolog"]
    types: Mapping[str, tuple[str, ...]]
    """The objects of each type, in written order. `ANY_OBJECT` lists them all."""
    actions: tuple[Action, ...]
    init: tuple[Atom, ...]
    """Ground, distinct, and in written order."""
    goal: Formula
    axioms: tuple[Axiom, ...] = ()
    functions: Mapping[Atom, Fraction] = field(default_factory=dict)
    general_cost: bool = False
    """Whether the task states costs. If not, every action costs `ONE`."""
    capacities: tuple[tuple[Atom, int], ...] = ()
    """The first pattern that matches a resource gives its capacity; the default is 1."""
    rows: tuple[Row, ...] = ()
    """The written difference table, if there is one."""
    truncated: bool = False
    """Whether terms nested past the limit were left out. If so, plans hold but proofs do not."""
    warnings: tuple[Diagnostic, ...] = ()
    timed_literals: tuple[TimedLiteral, ...] = ()
    """In order of time."""
    auxiliary: frozenset[str] = frozenset()
    """The predicates that a reader or a transformation made up. Users are never shown them."""

    @cached_property
    def duratives(self) -> dict[int, Durative]:
        """By the index of their actions."""
        return {at: action.durative for at, action in enumerate(self.actions) if action.durative}

    @cached_property
    def temporal(self) -> bool:
        """Whether plans are made of events in real time, as in PDDL 2.1."""
        return bool(self.timed_literals or self.duratives)

    @cached_property
    def features(self) -> frozenset[Feature]:
        """What it has beyond STRIPS with negations and costs."""
        effects = (effect for action in self.actions for effect in action.all_effects)
        found: dict[Feature, object] = {
            "conditional effects": any(effect.condition != TRUE for effect in effects),
            "axioms": self.axioms,
            "durations": any(a.duration != ONE and not a.durative for a in self.actions),
            "temporal": self.temporal,
        }
        return frozenset(feature for feature, present in found.items() if present)

    def refuse_temporal(self, feature: str, hint: str = TEMPORAL_COMMANDS) -> None:
        """Raises `InputError` for a temporal task."""
        if self.temporal:
            message = f"{feature} cannot take durative actions or timed initial literals"
            raise InputError([Diagnostic("unsupported", message, hint=hint)])

    @cached_property
    def derived(self) -> frozenset[Signature]:
        return frozenset(axiom.head.signature for axiom in self.axioms)

    @cached_property
    def fluent(self) -> frozenset[Signature]:
        """The predicates that some effect or timed literal names."""
        atoms = [effect.atom for action in self.actions for effect in action.all_effects]
        atoms += [literal.atom for literal in self.timed_literals]
        return frozenset(atom.signature for atom in atoms)

    def is_static(self, atom: Atom) -> bool:
        """Whether the atom, which may be an equality, has one value in every state."""
        signature = atom.signature
        return signature not in self.fluent and signature not in self.derived

    def is_static_literal(self, formula: Formula) -> bool:
        atom = formula.atom if isinstance(formula, Not) else formula
        return isinstance(atom, Atom) and self.is_static(atom)

    def capacity(self, resource: Atom) -> int:
        for pattern, capacity in self.capacities:
            if pattern.match(resource) is not None:
                return capacity
        return 1

    def binding(self, step: Step) -> dict[str, str]:
        names = [parameter.name for parameter in self.actions[step.action].parameters]
        return dict(zip(names, step.objects, strict=True))

    def call(self, step: Step) -> Atom:
        return self.actions[step.action].call.bind(self.binding(step))

    def show(self, atom: Atom, positive: bool = True) -> str:
        """A fact, call or resource as the task's own syntax writes it."""
        if self.syntax == "pddl":
            text = f"({' '.join((atom.name, *atom.args))})"
            return text if positive else f"(not {text})"
        text = f"{atom.name}({','.join(atom.args)})" if atom.args else atom.name
        return text if positive else f"not({text})"

    def show_step(self, step: Step) -> str:
        return self.show(self.call(step))
