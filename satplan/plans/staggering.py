"""The starts that a plan file gives to actions that a table times.

VAL knows no table. To it each action is an instant, and those that interfere must be a gap apart.
"""

from collections.abc import Iterable
from fractions import Fraction

from satplan.model.formulas import Signature, occurrences
from satplan.model.lifted import Model
from satplan.plans.schedule import Schedule
from satplan.semantics.footprint import Footprints
from satplan.semantics.snap import GAP_TIME


def staggered(model: Model, net: Schedule) -> tuple[Fraction, ...]:
    """The earliest starts that VAL accepts; or none, if the net's own will do or must."""
    if model.syntax != "pddl" or net.temporal or not net.timed:
        return ()
    reads = _needless_reads(model, dict(net.instances))
    if not any(reads.values()) and all(each.duration >= GAP_TIME for each in net.actions):
        return ()
    writes = {
        index: {effect.atom.signature for effect in model.actions[index].effects}
        | {update.term.signature for update in model.actions[index].updates}
        for index in reads
    }
    before: list[list[int]] = [[] for _ in net.actions]
    for edge in net.edges:
        before[edge.target].append(edge.source)
    starts = [times.earliest for times in net.times]
    read: dict[Signature, Fraction] = {}
    written: dict[Signature, Fraction] = {}
    # Of actions that start together, those with more slack give way.
    for at in sorted(net.by_start, key=lambda at: (starts[at], net.times[at].slack)):
        index = net.instances[at].action
        rivals = [written[each] for each in reads[index] if each in written]
        rivals += [read[each] for each in writes[index] if each in read]
        ends = (starts[each] + max(net.actions[each].duration, GAP_TIME) for each in before[at])
        start = starts[at] = max([starts[at], *ends, *(time + GAP_TIME for time in rivals)])
        if (deadline := net.actions[at].deadline) is not None and start > deadline:
            return ()
        for latest, signatures in (read, reads[index]), (written, writes[index]):
            latest.update({each: max(start, latest.get(each, start)) for each in signatures})
    return tuple(starts)


def _needless_reads(model: Model, actions: Iterable[int]) -> dict[int, set[Signature]]:
    """What VAL may read in branches that static facts decide.

    By predicate, as the facts of such branches can grow with the square of the task.
    """
    ours, theirs = Footprints(model), Footprints(model, simplified=False)
    defining = [each.atom for axiom in model.axioms for each in occurrences(axiom.body)]
    found = {}
    for index in actions:
        wide, narrow = theirs.of(model.actions[index]), ours.of(model.actions[index])
        atoms = [read.atom for read in {*wide.reads} - {*narrow.reads}]
        if wide.derived != narrow.derived or (wide.derived and any(map(model.is_static, defining))):
            atoms += [term for atom in defining for term in model.read_by(atom)]
        found[index] = {atom.signature for atom in atoms}
    return found
