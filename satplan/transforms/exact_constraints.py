"""Which trajectory constraints compile to monitors exactly, so that no plan is lost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from satplan.model.constraints import Constraint
from satplan.model.lifted import Model
from satplan.semantics.trajectory import separate
from satplan.transforms.regression import regressable, sole_literal


def with_exact_constraints(model: Model, timing: bool) -> Model:
    """A relaxation for which `with_monitors` is complete; with `timing`, in steps and times too.

    Any other constraint gives way to what it implies of the last state.
    """

    def weakened(constraints: Sequence[Constraint]) -> Iterator[Constraint]:
        for part in separate(constraints):
            if _is_exact(model, part, timing):
                yield part
            elif part.modality == "always":
                yield part._replace(modality="at end")

    if all_exact(model, timing):
        return model
    soft = (each._replace(constraints=(*weakened(each.constraints),)) for each in model.preferences)
    return replace(model, constraints=(*weakened(model.constraints),), preferences=tuple(soft))


def all_exact(model: Model, timing: bool) -> bool:
    """Whether the monitors lose no sequence of events; with `timing`, nor any step or time."""
    return all(_is_exact(model, part, timing) for part in separate(model.all_constraints))


def _is_exact(model: Model, constraint: Constraint, timing: bool) -> bool:
    modality, kept = constraint.modality, regressable(model, constraint)
    is_literal = kept is not None and sole_literal(model, kept) is not None
    if modality == "at end" or (modality == "always" and is_literal):
        return True
    return not timing and (not model.temporal or is_literal or modality in ("sometime", "within"))
