"""The former entry point for temporal plans, until its callers use `WrittenPlan`."""

from satplan.model.lifted import Model
from satplan.model.source import Source
from satplan.plans.findings import Findings
from satplan.plans.validation import WrittenPlan


class WrittenTimedPlan:
    def __init__(self, model: Model, source: Source) -> None:
        self._written = written = WrittenPlan(model, source)
        self.lines, self.steps, self.course = written.lines, written.steps, written.simulation

    def judge(self) -> Findings:
        return self._written.findings
