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

    @property
    def solved(self) -> bool:
        return self.status == "solved"

    @property
    def length(self) -> float:
        """The makespan of a timed plan, and the number of actions of any other."""
        return (self.actions or 0) if self.makespan is None else self.makespan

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


def by_planner(runs: Sequence[Run]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.planner, []).append(run)
    return groups


def report(runs: Sequence[Run], limit: float) -> str:
    """Rows for each domain and for all. Lengths are relative to the last planner's."""
    measure = "makespan" if any(run.makespan is not None for run in runs) else "length"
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
