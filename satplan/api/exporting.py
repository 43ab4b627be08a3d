"""A task in other forms: its difference table, and its formula for other solvers."""

from typing import Literal

from satplan.api.loading import PathLike, TaskLike, model_of
from satplan.meansends.derivation import rows_of
from satplan.meansends.moves import Moves
from satplan.meansends.written_table import DifferenceTable, written_table
from satplan.model.request import EncodingName, Request
from satplan.render.files import replacing, writing


def table(task: TaskLike) -> DifferenceTable:
    """The rows that the recursive solver follows: those written, or else the derived ones."""
    model = model_of(task)
    model.refuse("temporal", "`table`")
    model.refuse_constraints("`table`")
    return written_table(model, rows_of(Moves(model)))


def encode(
    task: TaskLike,
    path: PathLike,
    *,
    horizon: int,
    engine: Literal["sat", "cpsat"] = "sat",
    encoding: EncodingName | None = None,
) -> dict[str, int]:
    """Writes the formula for a horizon, by default with ∀-steps, and returns its sizes."""
    # `table` should not load NumPy.
    from satplan.encodings.export import write_cpsat, write_dimacs

    # Any encoding can be written for any horizon, so the two are checked apart.
    Request(horizon=horizon)
    Request(engine=engine, encoding=encoding)
    model = model_of(task)
    model.refuse("temporal", "`encode`")
    model.refuse_constraints("`encode`")
    model.refuse("calendars", "`encode`")
    if engine == "cpsat":
        with replacing(path) as draft:
            return write_cpsat(model, horizon, draft)
    with writing(path) as file:
        return write_dimacs(model, horizon, encoding or "forall", file)
