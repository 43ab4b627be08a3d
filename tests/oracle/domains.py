"""Draws the objects, actions, axioms and initial state of a task."""

from dataclasses import replace
from fractions import Fraction
from itertools import count, product
from math import prod
from typing import NamedTuple

from oracle.syntax import (
    ALWAYS,
    Axiom,
    Description,
    Effect,
    Junction,
    Literal,
    Quantified,
    Schema,
    conjunction,
)

COSTS = [Fraction(text) for text in ["0", "0", "0.1", "0.5", "1", "1", "2", "2.25", "3", "7"]]
SHAPES = [(), ("item",), ("item",), ("place",), ("item", "place")]


class Features(NamedTuple):
    negative: bool
    conditional: bool
    derived: bool
    disjunctive: bool
    costs: bool
    lifted: bool
    inert: bool


class Draw:
    """One random choice of everything but the goal."""

    def __init__(self, rng, features):
        self.rng = rng
        self.features = features
        self.numbers = count()
        self.objects, self.constants, self.static, self.derived = {}, (), {}, {}
        self.has_twins = features.lifted and self.chance(0.6)
        if features.lifted:
            items, places = rng.choice([(2, 2), (2, 2), (3, 1), (2, 1)])
            self.objects = {"item": ("a", "b", "c")[:items], "place": ("home", "yard")[:places]}
            self.constants = ("home",) if self.chance(0.7) else ()
            self.static = {"fixed": rng.choice(SHAPES[1:]), "next": ("item", "item")}
        self.fluent = self._fluent_predicates()

    def chance(self, probability):
        return self.rng.random() < probability

    def description(self):
        strata = self._strata() if self.features.derived and self.chance(0.6) else ()
        size = self.rng.randint(3, 4) if self.features.lifted else self.rng.randint(4, 9)
        weighted = self.features.costs and self.features.lifted
        weights = self._values({"weight": ("item",)}, COSTS) if weighted else {}
        truth = self._values(self.fluent, [True, False, False])
        truth |= self._values(self.static, [True, True, False])
        description = Description(
            objects=self.objects,
            constants=self.constants,
            predicates=self.fluent | self.static | self.derived,
            schemas=tuple(self._schema(number) for number in range(size)),
            strata=strata,
            init=frozenset(fact for fact, value in truth.items() if value),
            goal=ALWAYS,
            has_costs=self.features.costs,
            weights=weights,
        )
        return self._with_inert_fact(description) if self.features.inert else description

    def _with_inert_fact(self, description):
        """Once pruning finds it constant, effects repeat or cancel others of their action."""
        inert, key = Literal("inert"), Literal("key")
        jammed = (Effect(inert._replace(positive=False)), Effect(key))

        def echoed(schema):
            echoes = [
                effect._replace(
                    literal=effect.literal._replace(positive=self.chance(0.7)),
                    condition=inert._replace(positive=self.chance(0.85)),
                )
                for effect in schema.effects
                if self.chance(0.4)
            ]
            return schema._replace(effects=(*schema.effects, *echoes))

        return replace(
            description,
            predicates=description.predicates | {"inert": (), "key": ()},
            schemas=(*map(echoed, description.schemas), Schema("jam", (), key, jammed, COSTS[4])),
            init=description.init | {"(inert)"},
        )

    def atoms(self, predicates):
        return [
            Literal(name, terms)
            for name, kinds in predicates.items()
            for terms in product(*(self.objects[kind] for kind in kinds))
        ]

    def condition(self, scope, depth=2):
        if not (self.features.disjunctive and depth and self.chance(0.3)):
            return self._literal(scope)
        if self.features.lifted and self.chance(0.6):
            variable = self._variable()
            body = self._junction([*scope, variable], depth)
            if self.chance(0.4):
                body = self._literal([*scope, variable])
            return Quantified(self.rng.choice(["exists", "forall"]), variable, body)
        return self._junction(scope, depth)

    def _junction(self, scope, depth):
        parts = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
        return Junction(self.rng.choice(["or", "or", "and"]), parts)

    def _fluent_predicates(self):
        """The first takes no arguments, so that every scope has an atom."""
        shapes, room = [()], self.rng.randint(5 if self.features.lifted else 3, 6)
        while room:
            shape = self.rng.choice(SHAPES) if self.features.lifted else ()
            size = prod(len(self.objects[kind]) for kind in shape)
            if size <= room:
                shapes.append(shape)
                room -= size
        return {f"p{number}": shape for number, shape in enumerate(shapes)}

    def _values(self, predicates, choices):
        """A value for each atom. Twins get values that swapping them leaves alone."""
        values = {}
        for atom in self.atoms(predicates):
            mirror = twin(atom).text({})
            mirrored = self.has_twins and mirror in values
            values[atom.text({})] = values[mirror] if mirrored else self.rng.choice(choices)
        return values

    def _variable(self, kind=None):
        return f"?v{next(self.numbers)}", kind or self.rng.choice(["item", "item", "place"])

    def _atom(self, predicates, scope):
        """A well-typed atom, or None. It mostly uses the innermost variable."""
        terms = [*scope, *((name, "place") for name in self.constants)]
        atoms = [
            Literal(name, args)
            for name, kinds in predicates.items()
            for args in product(*([term for term, has in terms if has == kind] for kind in kinds))
        ]
        inner = [atom for atom in atoms if scope and scope[-1][0] in atom.terms]
        return self.rng.choice(inner if inner and self.chance(0.7) else atoms or [None])

    def _literal(self, scope):
        equality = {"=": (scope[-1][1],) * 2} if scope else {}
        predicates = self.rng.choices(
            [self.fluent, self.derived, self.static, equality], weights=[5, 3, 2, 1]
        )[0]
        atom = self._atom(predicates, scope)
        if atom is None or (atom.predicate == "=" and len(set(atom.terms)) == 1):
            atom = self._atom(self.fluent, scope)
        may_negate = self.features.negative or atom.predicate == "="
        return atom._replace(positive=not (may_negate and self.chance(0.35)))

    def _strata(self):
        strata = []
        for _ in range(self.rng.randint(1, 2)):
            shapes = [(), ("item",), ("item",)] if self.features.lifted else [()]
            heads = {
                f"d{len(self.derived) + number}": self.rng.choice(shapes)
                for number in range(self.rng.randint(1, 2))
            }
            strata.append(tuple(axiom for head in heads for axiom in self._axioms(head, heads)))
            self.derived |= heads
        return tuple(strata)

    def _axioms(self, head, stratum):
        scope = tuple(self._variable(kind) for kind in stratum[head])
        base = [self.condition(scope) for _ in range(self.rng.randint(1, 2))]
        yield Axiom(head, scope, conjunction(base))
        if self.chance(0.7) and (body := self._recursion(stratum, scope)):
            yield Axiom(head, scope, body)

    def _recursion(self, stratum, scope):
        if not (self.features.lifted and self.features.disjunctive and self.chance(0.8)):
            atom = self._atom(stratum, scope)
            return atom and conjunction([atom, self._literal(scope)])
        variable = self._variable("item")
        inner = [*scope, variable]
        parts = self._literal(inner), self._atom(stratum, inner)
        if self.chance(0.3):
            return Quantified("forall", variable, Junction("or", parts))
        return Quantified("exists", variable, conjunction(parts))

    def _schema(self, number):
        shapes = [*SHAPES, ("item", "item")] if self.features.lifted else [()]
        scope = tuple(self._variable(kind) for kind in self.rng.choice(shapes))
        needs = [self.condition(scope) for _ in range(self.rng.choice([0, 1, 1, 1, 2, 2]))]
        effects = [Effect(self._atom(self.fluent, scope))]
        if self.chance(0.45):
            consumed = self._atom(self.fluent, scope)
            needs.append(consumed)
            effects.append(Effect(consumed._replace(positive=False)))
        if self.chance(0.08):
            effects.append(Effect(effects[0].literal._replace(positive=False)))
        effects += [self._side_effect(scope) for _ in range(self.rng.choice([0, 0, 1, 1, 2]))]
        return Schema(f"act{number}", scope, conjunction(needs), tuple(effects), self._cost(scope))

    def _side_effect(self, scope):
        conditional = self.features.conditional and self.chance(0.65)
        universal = conditional and self.features.lifted and self.chance(0.5)
        variables = (self._variable(),) if universal else ()
        inner = scope + variables
        size = self.rng.choice([0 if universal else 1, 1, 1, 2]) if conditional else 0
        literal = self._atom(self.fluent, inner)._replace(positive=self.chance(0.5))
        return Effect(literal, conjunction(self.condition(inner) for _ in range(size)), variables)

    def _cost(self, scope):
        if not self.features.costs:
            return Fraction(1)
        weight = self._atom({"weight": ("item",)}, scope)
        return weight if weight and self.chance(0.4) else self.rng.choice(COSTS)


def twin(atom):
    """The atom with the objects `a` and `b` swapped."""
    return atom._replace(terms=tuple({"a": "b", "b": "a"}.get(term, term) for term in atom.terms))
