"""The SAT encodings that users can choose by name."""

from collections.abc import Callable

from satplan.analysis.scope import Scope
from satplan.encodings.exists import exists_step
from satplan.encodings.forall import forall_step
from satplan.encodings.sequential import sequential_step
from satplan.encodings.transition import Transition
from satplan.model.request import EncodingName

STEP_ENCODINGS: dict[EncodingName, Callable[[Scope], Transition]] = {
    "sequential": sequential_step,
    "forall": forall_step,
    "exists": exists_step,
}
