"""Compares `satplan validate` with VAL on plans, whole and damaged.

The two must agree on STRIPS tasks. Elsewhere satplan may be stricter, but never more lenient.
"""

import argparse
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import satplan
from satplan.api.nets import PlanRejected, net
from satplan.api.validating import validate
from satplan.model.formulas import TRUE, Atom, Not, conjuncts

Steps = list[list[str]]


def is_strips(model: satplan.Model) -> bool:
    conditions = [model.goal, *(action.precondition for action in model.actions)]
    effects = [effect for action in model.actions for effect in action.effects]
    return (
        not model.axioms
        and all(isinstance(part, Atom | Not) for each in conditions for part in conjuncts(each))
        and all(effect.condition == TRUE and not effect.parameters for effect in effects)
    )


def damaged(steps: Steps, rounds: int, rng: Random) -> Iterator[tuple[str, Steps]]:
    yield "whole", steps
    for _ in range(rounds if len(steps) > 1 else 0):
        at = rng.randrange(len(steps) - 1)
        before, (one, other), after = steps[:at], steps[at : at + 2], steps[at + 2 :]
        yield "dropped", [*before, one[1:], other, *after]
        yield "swapped", [*before, [other[0], *one[1:]], [one[0], *other[1:]], *after]
        yield "merged", [*before, one + other, *after]
        yield "merged", [*before, [*one, other[0]], other[1:], *after]


def verdicts(val: str, files: list[str], rounds: int) -> Iterator[tuple[str, bool, bool, bool]]:
    """For each variant: its damage, whether the task is STRIPS, and who accepts it."""
    model, rng = satplan.load(*files[:2]), Random(0)
    try:
        found = net(model, files[2])
    except PlanRejected as rejection:
        sys.exit(f"{files[2]}: {rejection}")
    names = [action.name for action in found.actions]
    layers = [[names[action] for action in layer] for layer in found.layers]
    with TemporaryDirectory() as folder:
        path = Path(folder, "plan")
        for steps in [[name] for name in names], layers:
            for damage, plan in damaged(steps, rounds, rng):
                lines = [f"{at}: {name}\n" for at, step in enumerate(plan, 1) for name in step]
                path.write_text("".join(lines), encoding="utf-8")
                run = subprocess.run([val, *files[:2], path], capture_output=True, check=False)
                ours = validate(model, path).status == "valid"
                yield damage, is_strips(model), ours, b"Plan valid" in run.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("val", help="VAL's Validate program")
    parser.add_argument("list", type=Path, help="lines of DOMAIN, PROBLEM and PLAN, with tabs")
    parser.add_argument("--rounds", type=int, default=3, help="places at which to damage a plan")
    options = parser.parse_args()
    tally: Counter[tuple[str, ...]] = Counter()
    faults = 0
    for line in options.list.read_text(encoding="utf-8").splitlines():
        files = [str(options.list.parent / name) for name in line.split("\t")]
        for damage, strips, ours, theirs in verdicts(options.val, files, options.rounds):
            agreed = "both accept" if ours else "both reject"
            outcome = agreed if ours == theirs else "lenient" if ours else "stricter"
            tally["STRIPS" if strips else "other", damage, outcome] += 1
            if ours != theirs and (strips or ours):
                faults += 1
                print(f"{files[1]}, {damage}: satplan is {outcome}", flush=True)
    for key, count in sorted(tally.items()):
        print(*key, count, sep="\t")
    sys.exit(f"{faults} disagreements" if faults else 0)


if __name__ == "__main__":
    main()
