"""Turns the runs of a race into Markdown tables and a cactus plot."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple


class Run(NamedTuple):
    planner: str
    problem: str
    status: str
    seconds: float
    peak_bytes: int
    actions: int | None = None
    steps: int | None = None
    makespan: float | None = None
    fine_tolerance: bool = False
    """Whether VAL accepts the timed plan only at a tolerance below its default."""
    cost: float | None = None
    """By VAL, in a race for costs."""

    @property
    def solved(self) -> bool:
        return self.status == "solved"

    @property
    def length(self) -> float:
        """The first that is known of the cost, the makespan and the number of actions."""
        return next(n for n in (self.cost, self.makespan, self.actions, 0) if n is not None)

    @property
    def domain(self) -> str:
        return Path(self.problem).parent.name


def par2(runs: Sequence[Run], limit: float) -> float:
    """The mean time, with each unsolved task counted as twice the limit."""
    return fmean(run.seconds if run.solved else 2 * limit for run in runs)


def length_ratio(runs: Sequence[Run], reference: Sequence[Run]) -> float | None:
    """The geometric mean of plan length over the reference's, on tasks that both solve."""
    lengths = {run.problem: run.length for run in reference if run.solved}
    ratios = [
        run.length / length
        for run in runs
        if run.solved and run.length and (length := lengths.get(run.problem))
    ]
    return geometric_mean(ratios) if ratios else None


def score_lost(own: Sequence[Run], runs: Sequence[Run]) -> float:
    """A plan scores the best cost of any planner over its own, and no plan scores 0."""
    lost = 0.0
    for run in own:
        costs = [other.length for other in runs if other.solved and other.problem == run.problem]
        lost += 1 - min(costs) / run.length if run.solved and run.length else 0
        lost += bool(costs) and not run.solved
    return lost


def by_planner(runs: Sequence[Run]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.planner, []).append(run)
    return groups


def report(runs: Sequence[Run], limit: float) -> str:
    """Rows for each domain and for all. Lengths are relative to the last planner's."""
    measure = "makespan" if any(run.makespan is not None for run in runs) else "length"
    measure = "cost" if any(run.cost is not None for run in runs) else measure
    lines = [
        f"| Domain | Planner | Solved | PAR-2 (s) | Mean {measure} | {measure.title()} ratio "
        "| Peak (MB) |",
        "|---|---|---|---|---|---|---|",
    ]
    for domain in [*dict.fromkeys(run.domain for run in runs), None]:
        groups = by_planner([run for run in runs if domain in (None, run.domain)])
        reference = list(groups.values())[-1]
        for planner, own in groups.items():
            lengths = [run.length for run in own if run.solved]
            ratio = length_ratio(own, reference)
            cells = [
                "**all**" if domain is None else domain,
                planner,
                f"{len(lengths)}/{len(own)}",
                f"{par2(own, limit):.2f}",
                f"{fmean(lengths):.0f}" if lengths else "",
                f"{ratio:.2f}" if ratio else "",
                f"{max(run.peak_bytes for run in own) / 2**20:.0f}",
            ]
            lines.append(f"| {' | '.join(cells)} |")
    lines += [f"\nVAL rejects {r.planner} on {r.problem}" for r in runs if r.status == "invalid"]
    for planner, own in by_planner(runs).items():
        if measure == "cost":
            lines.append(f"\n{planner} loses a score of {score_lost(own, runs):.2f}")
        if count := sum(run.fine_tolerance for run in own):
            lines.append(f"\nVAL needs a finer tolerance for {count} of the plans of {planner}")
    return "\n".join(lines)


def cactus_plot(runs: Sequence[Run], limit: float, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for planner, own in by_planner(runs).items():
        times = sorted(run.seconds for run in own if run.solved)
        axes.step([*times, limit], [*range(1, len(times) + 1), len(times)], where="post",
                  label=planner)  # fmt: skip
    axes.set(xscale="log", xlabel="seconds", ylabel="tasks solved", xlim=(0.01, limit))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={})
