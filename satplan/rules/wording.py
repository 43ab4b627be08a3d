"""From rules over bits to rules in the task's own words, ground and general."""

from collections.abc import Iterable
from functools import cache

from satplan.grounding.grounder import Grounding
from satplan.model.bits import members
from satplan.model.formulas import EQUALITY, Atom, conjuncts
from satplan.model.lifted import Model
from satplan.rules.layers import HALT, BitRule
from satplan.rules.lifting import Lifted, Pattern, generalise
from satplan.rules.ruleset import Coverage, GeneralRule, Rule, RuleSet


def worded(grounding: Grounding, rules: list[BitRule], cover: Coverage) -> RuleSet:
    model, patterns = grounding.model, _patterns(grounding, rules)
    show = cache(model.show)
    ground = tuple(
        Rule(tuple(map(show, sorted(true))), tuple(map(show, sorted(false))), do and show(do))
        for true, false, do in patterns
    )
    general = tuple(_general(model, lifted) for lifted in generalise(model, patterns))
    types = {kind: model.types[kind] for rule in general for kind in rule.variables.values()}
    return RuleSet(model.name, model.syntax, cover, ground, general, types)


def _patterns(grounding: Grounding, rules: list[BitRule]) -> dict[Pattern, tuple[Atom, ...]]:
    """Each rule, with the static facts that its action needs."""
    model, task = grounding.model, grounding.task
    atoms = dict(enumerate(map(grounding.fact, task.fact_origins[: task.state_size].tolist())))

    def named(bits: int) -> frozenset[Atom]:
        return frozenset([atom for fact in members(bits) if (atom := atoms[fact])])

    @cache
    def call(action: int) -> tuple[Atom | None, tuple[Atom, ...]]:
        if action == HALT:
            return None, ()
        step = grounding.step(action)
        schema, binding = model.actions[step.action], model.binding(step)
        needs = [part for part in conjuncts(schema.precondition) if isinstance(part, Atom)]
        static = [a.bind(binding) for a in needs if model.is_static(a) and a.name != EQUALITY]
        return schema.call.bind(binding), tuple(static)

    return {
        Pattern(named(stated.true), named(stated.false), call(action)[0]): call(action)[1]
        for action, (stated, _), _ in rules
    }


def _general(model: Model, rule: Lifted) -> GeneralRule:
    pddl = model.syntax == "pddl"
    spelling = {name: name if pddl else name[1:].upper() for name, _ in rule.variables}

    def shown(atoms: Iterable[Atom]) -> tuple[str, ...]:
        return tuple(model.show(atom.bind(spelling)) for atom in sorted(atoms))

    true, false, do = rule.pattern
    return GeneralRule(
        shown(true),
        shown(false),
        shown([do])[0] if do else None,
        {spelling[name]: kind for name, kind in rule.variables},
        shown(rule.static),
        tuple((spelling[one], spelling.get(other, other)) for one, other in rule.distinct),
    )
