"""Jobs of any size in the crew domain, with a plan for each."""

from pathlib import Path

import satplan

CREW = Path(__file__).resolve().parents[1] / "domains" / "crew"
STAGES = ("isolate", "drain", "rewire", "lift", "reseal", "refit", "restart")
ELECTRICAL = ("isolate", "rewire", "restart")
TEAMS = 3


def crew_job(action_count: int) -> tuple[satplan.TaskText, list[str]]:
    """Each team overhauls its pumps one at a time, and the plan stops at `action_count`."""
    pumps = range(-(-action_count // len(STAGES)))
    people = " ".join(f"e{team} f{team}" for team in range(TEAMS))
    skills = " ".join(f"(electrician e{team}) (fitter f{team})" for team in range(TEAMS))
    goal = " ".join(f"(overhauled p{pump})" for pump in range(action_count // len(STAGES)))
    problem = f"""(define (problem overhaul) (:domain crew)
      (:objects ben {people} - technician sump {" ".join(f"p{pump}" for pump in pumps)} - pump)
      (:init {skills} {" ".join(f"(running p{pump}) (mounted p{pump})" for pump in pumps)})
      (:goal (and {goal})))"""
    plan = [
        f"({stage} {'e' if stage in ELECTRICAL else 'f'}{pump % TEAMS} p{pump})"
        for first in pumps[::TEAMS]
        for place, stage in enumerate(STAGES)
        for pump in pumps[first : first + TEAMS]
        if pump * len(STAGES) + place < action_count
    ]
    domain, table = ((CREW / name).read_text("utf-8") for name in ("domain.pddl", "crew.pl"))
    return satplan.texts(domain, problem, table=table), plan
