"""Small random shift plans, written in several ways, and their soonest ends by trying every order.

Times are hundredths. Placing the jobs one by one, each as early as it fits, reaches a best
schedule in some order and with some choice of crews.
"""

from itertools import permutations, product
from math import inf
from random import Random

CREWS = "ann", "bob"
IDIOMS = {
    "free": ("(free R)", "(not (free R))", "(free R)", "(free R)"),
    "busy": ("(not (busy R))", "(busy R)", "(not (busy R))", ""),
    "left": ("(>= (left R) 1)", "(decrease (left R) 1)", "(increase (left R) 1)", "(= (left R) 1)"),
    "used": ("(< (used R) 1)", "(increase (used R) 1)", "(decrease (used R) 1)", "(= (used R) 0)"),
}
"""How a resource R is needed, taken, given back, and stated at first."""


class ShiftPlan:
    def __init__(self, seed):
        rng = Random(seed)
        self.idiom, self.jobs = [*IDIOMS.values()][seed % len(IDIOMS)], range(rng.randint(3, 4))
        self.hours = {
            (job, crew): rng.randint(1, 4)
            for job in self.jobs
            for crew in rng.sample(CREWS, rng.randint(1, 2))
        }
        self.after = [(a, b) for b in self.jobs for a in range(b) if rng.random() < 0.3]
        self.lifted = [job for job in self.jobs if rng.random() < 0.4]
        self.weights = [rng.randint(1, 9) for _ in self.jobs]
        self.shifts = {}
        for crew in CREWS:
            edges = sorted(rng.sample(range(1, 16), 4))
            self.shifts[crew] = list(zip(edges[::2], edges[1::2], strict=True))

    def texts(self, soft=False):
        need, take, give, stated = self.idiom

        def of_tools(time, text, joint):
            inner = f"({joint} (takes ?j ?t) {text.replace('R', '?t')})"
            return f"(at {time} (forall (?t - tool) {inner}))"

        domain = f"""(define (domain shifts) (:types crew tool - resource job)
          (:predicates (free ?r - resource) (busy ?r - resource) (on ?c - crew) (done ?j - job)
            (takes ?j - job ?t - tool) (before ?a ?b - job))
          (:functions (hours ?j - job ?c - crew) (left ?r - resource) (used ?r - resource))
          (:durative-action work :parameters (?j - job ?c - crew)
            :duration (= ?duration (hours ?j ?c))
            :condition (and (over all (on ?c)) (at start {need.replace("R", "?c")})
              (at start (forall (?p - job) (imply (before ?p ?j) (done ?p))))
              {of_tools("start", need, "imply")})
            :effect (and (at end (done ?j)) (at start {take.replace("R", "?c")})
              (at end {give.replace("R", "?c")})
              {of_tools("start", take, "when")} {of_tools("end", give, "when")})))"""
        init = [stated.replace("R", name) for name in (*CREWS, "crane")]
        init += [f"(= (hours j{job} {crew}) {n})" for (job, crew), n in self.hours.items()]
        init += [f"(before j{a} j{b})" for a, b in self.after]
        init += [f"(takes j{job} crane)" for job in self.lifted]
        for crew, shifts in self.shifts.items():
            init += [f"(at {a} (on {crew})) (at {b} (not (on {crew})))" for a, b in shifts]
        goal = "(preference p{0} (done j{0}))" if soft else "(done j{0})"
        missed = " ".join(f"(* {w} (is-violated p{job}))" for job, w in enumerate(self.weights))
        return domain, (
            f"(define (problem p) (:domain shifts) (:objects ann bob - crew crane - tool"
            f" {' '.join(f'j{job}' for job in self.jobs)} - job) (:init {' '.join(init)})"
            f" (:goal (and {' '.join(map(goal.format, self.jobs))}))"
            f" (:metric minimize {f'(+ {missed})' if soft else '(total-time)'}))"
        )

    def soonest(self, jobs=None):
        jobs = self.jobs if jobs is None else jobs
        crews = [[crew for crew in CREWS if (job, crew) in self.hours] for job in jobs]
        return min(
            self._end(order)
            for chosen in product(*crews)
            for order in permutations(zip(jobs, chosen, strict=True))
        )

    def least_missed(self):
        subsets = ([j for j in self.jobs if bits >> j & 1] for bits in range(2 ** len(self.jobs)))
        kept = (sum(self.weights[j] for j in jobs) for jobs in subsets if self.soonest(jobs) < inf)
        return sum(self.weights) - max(kept)

    def _end(self, order):
        spans = {}
        for job, crew in order:
            earlier = [a for a, b in self.after if b == job]
            if not set(earlier) <= spans.keys():
                return inf
            length = 100 * self.hours[job, crew]
            rivals = [
                span[:2]
                for other, span in spans.items()
                if span[2] == crew or (job in self.lifted and other in self.lifted)
            ]
            tried = [100 * a for a, _ in self.shifts[crew]] + [s[1] + 1 for s in spans.values()]
            fitting = [
                start
                for start in tried
                if all(start > spans[other][1] for other in earlier)
                and all(start > end or start + length < begin for begin, end in rivals)
                and any(100 * a <= start <= 100 * b - length for a, b in self.shifts[crew])
            ]
            if not fitting:
                return inf
            spans[job] = min(fitting), min(fitting) + length, crew
        return max((end for _, end, _ in spans.values()), default=0)
