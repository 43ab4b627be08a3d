"""The shares and head starts in the table of engines that depend on the task or the request."""

from collections.abc import Callable
from math import inf

from satplan.engines.context import Context

SMALL_STATE = 128
"""With up to this many facts, exhaustion has a real chance."""
SMALL_SHARE = 0.03
SMALL_SEARCH = 100_000
"""Microseconds of plain search, which settle a small task before Numba would have loaded."""
SAT_WORK_PER_LITERAL = 20
SAT_IN_TIME, SEARCH_HEAD_START = 40_000, 550_000
"""Microseconds for a first plan of a compressed task: by SAT, and then by the timed search. The
engines after those would each ground the task again."""
LEAST_HEAD_START, MOST_HEAD_START, HEAD_START_PER_LITERAL = 150_000, 2_000_000, 500
"""Microseconds in which a written table's choices run alone, so that its order decides."""


def if_small(share: float) -> Callable[[Context], float]:
    return lambda context: share if context.scope.task.state_size <= SMALL_STATE else share / 10


def if_time_is_tight(context: Context) -> float:
    from satplan.semantics.concurrency import envelopes

    return 1 if context.model.timed_literals or envelopes(context.model) else SMALL_SHARE


def for_the_timed_search(context: Context) -> float:
    return 3 if context.model.timed_literals else 1


def before_the_slow(context: Context) -> float:
    from satplan.engines.sequences import Compressed

    return 0 if context.once(Compressed).is_small else SEARCH_HEAD_START


def for_a_table(context: Context) -> float:
    allowance = LEAST_HEAD_START + HEAD_START_PER_LITERAL * context.scope.task.size
    return min(allowance, MOST_HEAD_START) if context.model.rows else 0


def for_seeds(context: Context) -> float:
    """Means-ends SAT has its own recommendations, unless a table gives them."""
    request = context.request
    alone = context.model.rows or request.encoding or request.engine == "cpsat"
    return inf if request.seed and alone else 0


def for_a_project(context: Context) -> float:
    from satplan.engines.projects import share

    return share(context)


def if_durations_are_stated(context: Context) -> float:
    from satplan.engines.stated import applies

    return inf if applies(context) else 0


def at_once(_: Context) -> float:
    return inf


def for_ample_numbers(context: Context) -> float:
    """SAT takes time in proportion to the task, and ends at its first plan, valid or not."""
    small = for_a_small_task(context)
    return small and 2 * small + SAT_WORK_PER_LITERAL * context.scope.task.size


def for_a_small_task(context: Context) -> float:
    return 0 if context.bounds_steps or context.model.rows else SMALL_SEARCH // 4


def for_a_tabled_project(context: Context) -> float:
    """Written rows decide between plans, unless times matter more."""
    by_rows = context.model.rows and context.request.seed and "calendars" not in context.features
    return (
        inf
        if context.measure == "makespan" or not (by_rows or context.bounds_steps or context.measure)
        else 0
    )
