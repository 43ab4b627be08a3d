"""Difference tables, to read or to edit."""

from satplan.api.loading import TaskLike, model_of
from satplan.meansends.derivation import rows_of
from satplan.meansends.written_table import DifferenceTable, written_table


def table(task: TaskLike) -> DifferenceTable:
    """The rows that the recursive solver follows: those written, or else the derived ones."""
    model = model_of(task)
    model.refuse_temporal("`table`")
    return written_table(model, rows_of(model))
