"""Rules in the task's own words. Using them needs only the standard library."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

Coverage: TypeAlias = Literal["initial", "reachable", "all"]

MAX_RULES = 50_000
"""The default limit, before merging."""


class Rule(NamedTuple):
    true: tuple[str, ...]
    false: tuple[str, ...]
    do: str | None
    """None for HALT."""


class GeneralRule(NamedTuple):
    """Stands for one ground rule for each binding that meets its static facts and inequalities."""

    true: tuple[str, ...]
    false: tuple[str, ...]
    do: str | None
    variables: Mapping[str, str]
    """The type of each."""
    static: tuple[str, ...]
    distinct: tuple[tuple[str, str], ...]


class NoRule(LookupError):
    """The state has no plan, or is not among those that the rules were made for."""


@dataclass(frozen=True)
class RuleSet:
    task: str
    syntax: Literal["pddl", "prolog"]
    cover: Coverage
    rules: tuple[Rule, ...]
    general_rules: tuple[GeneralRule, ...] = ()
    types: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The objects that the variables of the general rules range over."""

    def action_for(self, state: Iterable[str]) -> str | None:
        """The action to take where just these facts hold, or None in a goal state.

        Facts that no rule reads are ignored. Raises `NoRule`.
        """
        if isinstance(state, str):
            raise TypeError("a state is a collection of facts, not one string")
        facts, failed = set(map(self._spelling, state)), 0
        for fact, (needing, forbidding) in self._readers.items():
            failed |= forbidding if fact in facts else needing
        applying = ((1 << len(self.rules)) - 1) ^ failed
        if not applying:
            raise NoRule("no rule applies: the state has no plan, or the rules do not cover it")
        if applying.bit_count() > 1:
            raise NoRule("several rules apply, so the state has facts that never hold together")
        return self.rules[applying.bit_length() - 1].do

    def _spelling(self, fact: str) -> str:
        """Spacing never matters, and in PDDL case does not."""
        tight = re.sub(r" ?([(),]) ?", r"\1", " ".join(fact.split()))
        return tight.lower() if self.syntax == "pddl" else tight

    @cached_property
    def _readers(self) -> dict[str, list[int]]:
        """For each fact, the rules that need it true and those that need it false, as bit sets."""
        written: dict[str, list[int]] = {}
        for number, rule in enumerate(self.rules):
            for sign, facts in enumerate((rule.true, rule.false)):
                for fact in facts:
                    written.setdefault(fact, [0, 0])[sign] |= 1 << number
        readers: dict[str, list[int]] = {}
        for fact, (needing, forbidding) in written.items():
            known = readers.setdefault(self._spelling(fact), [0, 0])
            known[:] = known[0] | needing, known[1] | forbidding
        return readers
