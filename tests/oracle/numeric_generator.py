"""Random tasks with numbers, as PDDL text."""

from functools import cache
from random import Random

from oracle.numeric import COST, RELATIONS, NumericTask

WHOLE = ("0", "1", "1", "1", "2", "2", "3", "-1", "-2")
DECIMALS = (*WHOLE, "0.5", "0.5", "1.5", "-0.5", "0.1")
EXTREME = (*WHOLE, "1" + "0" * 20, "-1" + "0" * 20, str(2**53 + 1), str(2**39), "0.000000000001")
MAX_WRITTEN = 10**39
"""The reader takes numbers of up to 40 digits."""
DECLARATIONS = """(:requirements :adl :numeric-fluents :derived-predicates) (:constants a b)
  (:predicates (p) (q) (on ?o) (fixed ?o) (ready) (fit ?o))
  (:functions (x) (y) (z) (f ?o) (k) (w ?o) (total-cost))"""
"""No effect changes `fixed`, `k` or `w`. `ready` and `fit` are derived, if they are used."""


@cache
def random_numeric_task(seed, extreme=False):
    """The same task for the same arguments. `extreme` adds numbers that no double holds."""
    rng = Random(seed)
    while True:
        draw = _Draw(rng, extreme)
        domain, init = draw.domain(), draw.init()
        world = NumericTask(domain, _problem(init, "(and)", ""))
        if len(world.paths) >= 5 and (world.complete or draw.chance(0.15)):
            return NumericTask(domain, _problem(init, draw.goal(world), draw.metric()))


def _problem(init, goal, metric):
    return f"(define (problem p) (:domain d)\n  (:init {init})\n  (:goal {goal}) {metric})"


class _Draw:
    """Each task has only some of the features, so that plain ones are met too."""

    def __init__(self, rng, extreme):
        self.rng, self.pick = rng, rng.choice
        self.constants = EXTREME if extreme else self.pick([WHOLE, DECIMALS])
        self.nonlinear, self.assigns = self.chance(0.35), self.chance(0.6)
        self.nested, self.conditional = self.chance(0.7), self.chance(0.5)
        self.partial, self.costs, self.budget = self.chance(0.3), self.chance(0.5), self.chance(0.1)
        self.functions = rng.sample(["(x)", "(y)", "(z)", "(f {})"], self.pick([1, 2, 2, 3]))
        self.predicates = ["(p)", "(q)", "(on {})", "(fixed {})"]

    def chance(self, share):
        return self.rng.random() < share

    def bound(self, patterns, scope):
        return self.pick(patterns).format(self.pick([*scope, *scope, *scope, "a", "b"]))

    def static(self, scope):
        return (
            self.pick(self.constants) if self.chance(0.75) else self.bound(["(k)", "(w {})"], scope)
        )

    def expression(self, scope, depth=2):
        if not depth or self.chance(0.55):
            return self.bound(self.functions, scope) if self.chance(0.75) else self.static(scope)
        kind = self.pick(["+", "+", "-", "-", "*", "*", "/"])
        parts = [self.expression(scope, depth - 1) for _ in range(2)]
        if kind in "*/" and not self.nonlinear:
            parts[1] = self.static(scope)
        if kind == "/" and parts[1] == "0":
            parts[1] = "3"
        if self.chance(0.15) and kind != "/":
            parts = parts[:1] if kind == "-" else [self.static(scope), *parts]
        return f"({kind} {' '.join(parts)})"

    def condition(self, scope, depth=2):
        if not (depth and self.nested) or self.chance(0.55):
            if self.chance(0.45):
                return self.pick(["{}", "{}", "(not {})"]).format(
                    self.bound(self.predicates, scope)
                )
            other = self.static(scope) if self.chance(0.7) else self.expression(scope, 1)
            return f"({self.pick(list(RELATIONS))} {self.expression(scope)} {other})"
        kind = self.pick(["and", "or", "or", "not", "not", "imply", "forall", "exists"])
        if kind in ("forall", "exists"):
            name = f"?v{len(scope)}"
            return f"({kind} ({name}) {self.condition([*scope, name], depth - 1)})"
        parts = [self.condition(scope, depth - 1) for _ in range(1 if kind == "not" else 2)]
        return f"({kind} {' '.join(parts)})"

    def effect(self, scope):
        """With the guards that keep its number within a range."""
        if self.conditional and self.chance(0.3):
            if self.chance(0.65):
                effect, guards = self.effect(scope)
                return f"(when {self.condition(scope, 1)} {effect})", guards
            effect, guards = self.effect([*scope, name := f"?v{len(scope)}"])
            return f"(forall ({name}) {effect})", [f"(forall ({name}) {g})" for g in guards]
        if self.chance(0.35):
            fact = self.bound(["(p)", "(q)", "(on {})"], scope)
            return self.pick([fact, fact, f"(not {fact})"]), []
        kinds = ["increase", "decrease"] * 2 + ["assign", "assign", "scale-up", "scale-down"]
        kind, term = (
            self.pick(kinds if self.assigns else kinds[:2]),
            self.bound(self.functions, scope),
        )
        varies = self.chance(0.3) and (self.nonlinear or not kind.startswith("scale"))
        amount = self.expression(scope, 1) if varies else self.static(scope)
        guards = [f"(not (>= {term} {self.pick('234')}))", f"(not (< {term} {self.pick([0, -2])}))"]
        return f"({kind} {term} {amount})", guards if self.chance(0.93) else []

    def action(self, number):
        scope = ["?o"] if self.chance(0.4) else []
        needs = [self.condition(scope) for _ in range(self.pick([0, 0, 1, 1, 2]))]
        effects = []
        for _ in range(self.pick([1, 2, 2, 3])):
            effect, guards = self.effect(scope)
            effects, needs = [*effects, effect], needs + guards
        if self.costs and self.chance(0.8):
            usual = self.pick(["0", "1", "2", "3", "0.5"])
            price = usual if self.chance(0.8) else self.expression(scope, 1)
            effect = f"(increase (total-cost) {price})"
            sure = not self.conditional or self.chance(0.85)
            effects.append(effect if sure else f"(when {self.condition(scope, 1)} {effect})")
            needs += ["(<= (total-cost) 4)"] * self.budget
        return (
            f"(:action act{number} :parameters ({' '.join(scope)})\n"
            f"    :precondition (and {' '.join(dict.fromkeys(needs))})\n"
            f"    :effect (and {' '.join(effects)}))"
        )

    def domain(self):
        parts = [DECLARATIONS]
        for head, scope in (("(fit {})", ["?o"]), ("(ready)", [])) * self.chance(0.25):
            parts.append(f"(:derived {head.format('?o')} {self.condition(scope)})")
            self.predicates += [head] * 2
        parts += [self.action(number) for number in range(self.pick([2, 3, 3, 4, 5]))]
        return "\n  ".join(["(define (domain d)", *parts]) + ")"

    def init(self):
        facts = ["(p)", "(q)", "(on a)", "(on b)", "(fixed a)", "(fixed b)"]
        terms = ["(x)", "(y)", "(z)", "(f a)", "(f b)", "(k)", "(w a)", "(w b)"]
        terms = [term for term in terms if not (self.partial and self.chance(0.3))]
        values = [f"(= {term} {self.pick(self.constants)})" for term in terms]
        values += [f"(= (total-cost) {self.pick(['0', '0', '2', '-1.5'])})"] * self.chance(0.8)
        return " ".join([fact for fact in facts if self.chance(0.35)] + values)

    def goal(self, world):
        """Mostly what tells a far state from the first, at times with one number a little off."""
        if self.chance(0.1):
            return f"(and {self.condition([])} {self.condition([])})"
        states = list(world.paths)[:40]
        target = self.pick(states[len(states) // 2 :])
        parts = [f"({' '.join(fact)})" for fact in sorted(target.facts - world.init.facts)]
        for term, number in sorted(target.values - world.init.values):
            if term != COST and max(abs(number.numerator), number.denominator) < MAX_WRITTEN:
                above = number.numerator + (self.pick([-1, 1]) if self.chance(0.15) else 0)
                shown = str(above)
                shown = shown if number.denominator == 1 else f"(/ {shown} {number.denominator})"
                rises = number > dict(world.init.values).get(term, 0)
                parts.append(
                    f"({self.pick(['=', '>=' if rises else '<='])} ({' '.join(term)}) {shown})"
                )
        parts += [self.condition([])] * self.chance(0.25)
        return f"(and {' '.join(parts)})"

    def metric(self):
        if self.chance(0.25):
            return ""
        counters = ["(total-time)", f"(* {self.pick(['2', '0.5', '-1'])} (total-time))"]
        counters += ["(total-cost)"] * 4 * self.costs
        parts = [self.pick(counters) if self.chance(0.55) else self.expression([]) for _ in "12"]
        metric = parts[0] if self.chance(0.6) else f"({self.pick('+-')} {' '.join(parts)})"
        return f"(:metric {'minimize' if self.chance(0.7) else 'maximize'} {metric})"
