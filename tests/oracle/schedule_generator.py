"""Random small tasks for `ScheduleTask`, in families. Times are a few hundredths."""

from random import Random

from oracle.numeric import parsed, written
from oracle.schedules import TICK, ScheduleTask, in_turn
from oracle.trajectories import BINARY_KINDS, KINDS

FACTS, NUMBERS = ("(p)", "(q)", "(r)", "(s)"), ("(x)", "(y)")
REQUIREMENTS = (
    "(:requirements :adl :fluents :durative-actions :duration-inequalities"
    " :timed-initial-literals :constraints :preferences)"
)


def random_schedule(family, seed, constraints=None):
    """`family` is in `FAMILIES`. `constraints` is None, "hard", "soft" or "mixed"."""
    rng = Random(f"{family} {seed}")
    for _ in range(8):
        FAMILIES[family](draft := Draft(rng))
        if draft.goal or draft.aim():
            break
    if constraints:
        draft.constrain(constraints)
    draft.choose_metric()
    return draft.task()


class Draft:
    """The parts of a task, as text."""

    def __init__(self, rng):
        self.rng = rng
        self.predicates, self.functions, self.facts, self.numbers = [], [], [], []
        self.objects, self.actions, self.init, self.goal = [], [], [], []
        self.constraints, self.penalties, self.metric, self.walk = [], [], "", []

    def task(self):
        constraints = f"(:constraints {_all(self.constraints)})" if self.constraints else ""
        objects = f"(:objects {' '.join(self.objects)})" if self.objects else ""
        actions = "\n".join(self.actions)
        return ScheduleTask(
            f"(define (domain d) {REQUIREMENTS}\n(:predicates {' '.join(self.predicates)})\n"
            f"(:functions {' '.join(self.functions)} (total-cost))\n{actions})",
            f"(define (problem t) (:domain d) {objects}\n"
            f"(:init (= (total-cost) 0) {' '.join(self.init)})\n"
            f"(:goal {_all(self.goal)})\n{constraints} {self.metric})",
        )

    def chance(self, odds):
        return self.rng.random() < odds

    def some(self, make, *counts):
        return [make() for _ in range(self.rng.choice(counts))]

    def declare(self, numbers):
        self.predicates, self.facts = [*FACTS], [*FACTS]
        self.functions, self.numbers = [*numbers], [*numbers]
        self.init = self.rng.sample(FACTS, self.rng.randint(1, 2))
        self.init += [f"(= {number} {self.rng.randint(0, 3)})" for number in numbers]

    def literal(self):
        fact = self.rng.choice(self.facts)
        return fact if self.chance(0.7) else f"(not {fact})"

    def comparison(self):
        rng = self.rng
        left, other = rng.choice(self.numbers), rng.choice(self.numbers)
        left = f"(+ {left} {other})" if self.chance(0.15) else left
        relation, *limits = rng.choice(
            [(">=", 1, 2), ("<=", 1, 4), (">", 0, 1), ("<", 2, 5)] * 2 + [("=", 0, 3)]
        )
        right = other if other != left and self.chance(0.2) else rng.randint(*limits)
        return f"({relation} {left} {right})"

    def condition(self):
        if self.chance(0.12):
            return f"({self.rng.choice(['or', 'or', 'and'])} {self.condition()} {self.condition()})"
        return self.comparison() if self.numbers and self.chance(0.45) else self.literal()

    def snap(self, *amounts):
        """Conditions and effects. Most changes are kept within 0 and 5 by a condition."""
        rng, needs = self.rng, self.some(self.condition, 0, 0, 1)
        facts = rng.sample(self.facts, rng.choice([0, 1, 1, 2]))
        effects = [fact if self.chance(0.65) else f"(not {fact})" for fact in facts]
        if self.numbers and self.chance(0.55):
            number, kind = rng.choice(self.numbers), rng.choice(["increase", "decrease", "assign"])
            amount = rng.choice(["1", "1", "2", *amounts, rng.choice(self.numbers)])
            effects.append(f"({kind} {number} {amount})")
            if kind != "assign" and self.chance(0.8):
                room = f"(- 5 {number})" if kind == "increase" else number
                needs.append(f"(>= {room} {1 if '?' in amount else amount})")
        if effects and self.chance(0.1):
            effects[-1] = f"(when {self.condition()} {effects[-1]})"
        if self.chance(0.4):
            effects.append(f"(increase (total-cost) {rng.choice(['1', '2', '3', *amounts])})")
        return needs, effects

    def plain(self, name, needs, effects):
        self.actions.append(
            f"(:action {name} :parameters () :precondition {_all(needs)} :effect {_all(effects)})"
        )

    def durative(self, name, duration, start, invariant, end, parameters=""):
        needs = _at("at start", start[0]) + _at("over all", invariant) + _at("at end", end[0])
        effects = _at("at start", start[1]) + _at("at end", end[1])
        self.actions.append(
            f"(:durative-action {name} :parameters ({parameters}) :duration {duration}\n"
            f"  :condition {_all(needs)}\n  :effect {_all(effects)})"
        )

    def timed(self, tick, change):
        self.init.append(f"(at {tick / 100} {change})")

    def aim(self):
        """Sets goals, mostly from what a walk changed. False for most tasks that are too easy."""
        task, changed = self.task(), []
        for _ in range(8):
            rows = task.walk(self.rng, self.rng.randint(3, 7))
            if course := task.course(rows):
                idle, after = _described(task.course([])[1][-1]), _described(course[1][-1])
                found = [
                    _moved(term, idle.get(term), after.get(term))
                    for term in (*FACTS, *self.numbers)
                ]
                if len(found := list(filter(None, found))) > len(changed):
                    changed, self.walk = found, rows
        self.goal = self.rng.sample(changed, min(len(changed), self.rng.randint(2, 4)))
        self.goal += [self.condition()] if not changed or self.chance(0.2) else []
        if not changed:
            return False
        rows = self.task().best("makespan")
        return self.chance(0.7 if rows is None else 0.6 * (len(rows) - 1))

    def constraint(self, temporal):
        kind = self.rng.choice(KINDS + BINARY_KINDS)
        formulas = self.some(self.condition, 1 + (kind in BINARY_KINDS))
        if kind == "within":
            kind += f" {self.rng.randint(0, 8) / 100 if temporal else self.rng.randint(0, 3)}"
        return f"({kind} {' '.join(formulas)})"

    def constrain(self, how):
        """Where it can, by constraints that the soonest plan breaks and another plan meets."""
        rng, task = self.rng, self.task()
        soonest = task.best("makespan") or ()
        others = [self.walk, *(task.walk(rng, rng.randint(3, 9)) for _ in range(6))]
        others = [rows for rows in others if task.judge(rows)]
        self.constraints = self.some(lambda: self.constraint(task.temporal), 10)
        trial = self.task()
        meets = [trial.met(rows) or [True] * 10 for rows in (soonest, *others)]
        worth = [
            (not first) + 2 * any(rest) + 2 * rng.random()
            for first, *rest in zip(*(m[-10:] for m in meets), strict=True)
        ]
        ranked = [
            text for _, text in sorted(zip(worth, self.constraints, strict=True), reverse=True)
        ]
        self.constraints = []
        for text in ranked[: rng.randint(1, 2 if how == "hard" else 3)]:
            soft = how == "soft" or (how == "mixed" and self.chance(0.5))
            self.constraints.append(self.preferred(text) if soft else text)
        if how != "hard":
            self.goal = [self.preferred(goal) if self.chance(0.4) else goal for goal in self.goal]

    def preferred(self, text):
        """Some preferences share a name, and then each counts."""
        if not self.penalties or self.chance(0.85):
            weight = self.rng.choice([1, 2, 2.5, 4, 7])
            self.penalties.append(f"(* {weight} (is-violated w{len(self.penalties)}))")
        return f"(preference w{len(self.penalties) - 1} {text})"

    def choose_metric(self):
        rng = self.rng
        time = (
            f"(* {rng.choice([50, 100]) if ':durative' in str(self.actions) else 1} (total-time))"
        )
        choices = [[], ["(total-time)"], ["(total-cost)"], [time, "(total-cost)"], [time]]
        if self.numbers:
            choices += [[time, rng.choice(self.numbers)], [f"(* {time} (+ 1 (total-cost)))"]]
        if terms := rng.choice(choices) + self.penalties:
            total = terms[0]
            for term in terms[1:]:
                total = f"(+ {term} {total})"
            maximize = total != "(total-time)" and self.chance(0.15)
            self.metric = (
                f"(:metric {f'maximize (- 20 {total})' if maximize else f'minimize {total}'})"
            )


def plain(draft, numbers=()):
    draft.declare(numbers)
    for place in range(5):
        (needs, effects), fact = draft.snap(), FACTS[place % 4]
        own = [] if fact in str(effects) else [fact if draft.chance(0.8) else f"(not {fact})"]
        draft.plain(f"a{place}", needs + draft.some(draft.condition, 0, 1), effects + own)


def timed(draft, numbers=()):
    """Anything anywhere, with lent facts and numbers, and timed changes of both."""
    rng = draft.rng
    draft.declare(numbers)
    for place in range(3):
        if place and draft.chance(0.12):
            draft.plain(f"a{place}", *draft.snap())
            continue
        amounts = ["(* 100 ?duration)"] if numbers and draft.chance(0.4) else []
        start, end, ticks = draft.snap(*amounts), draft.snap(*amounts), rng.randint(1, 4)
        duration = f"(= ?duration {ticks / 100})"
        if numbers and draft.chance(0.3):
            number = rng.choice(numbers)
            start[0].append(f"(and (>= {number} 0) (<= {number} 4))")
            length = rng.choice([f"(/ (+ 1 {number}) 100)", f"(* 0.01 (- 5 {number}))"])
            bounded = f"(and (>= ?duration 0.01) (<= ?duration {length}))"
            duration = bounded if draft.chance(0.2) else f"(= ?duration {length})"
        elif draft.chance(0.2):
            duration = f"(and (>= ?duration {ticks / 100}) (<= ?duration {(ticks + 1) / 100}))"
        lent = rng.choice([*FACTS, *numbers, *numbers])
        if lent not in str(start[1] + end[1]) and draft.chance(0.7):
            need, take, give = lent, f"(not {lent})", lent
            if lent in numbers:
                need, take, give = (f"({word} {lent} 1)" for word in (">=", "decrease", "increase"))
            needs, first, last = ([need], take, give) if draft.chance(0.6) else ([], give, take)
            start, end = (start[0] + needs, [*start[1], first]), (end[0], [*end[1], last])
        draft.durative(f"a{place}", duration, start, draft.some(draft.condition, 0, 0, 1), end)
    for tick in rng.sample(range(1, 9), rng.choice([0, 0, 1, 2])):
        if numbers and draft.chance(0.5):
            draft.timed(tick, f"(= {rng.choice(numbers)} {rng.randint(0, 4)})")
        else:
            draft.timed(tick, draft.literal())


def overlapping(draft):
    """The goal needs two runs of one action at once, or comes sooner with them."""
    rng = draft.rng
    draft.declare(NUMBERS)
    draft.init = ["(p)", "(= (x) 0)", "(= (y) 0)"]
    ticks, copies = rng.randint(3, 5), rng.randint(2, 3)
    duration, brief = f"(= ?duration {ticks / 100})", f"(= ?duration {rng.randint(1, 2) / 100})"
    match rng.randrange(3):
        case 0:
            start = draft.some(lambda: "(< (x) 3)", 0, 1), ["(increase (x) 1)"]
            draft.durative("pump", duration, start, [], ([], ["(decrease (x) 1)"]))
            needs = [[], [], []]
            needs[rng.randrange(3)] = [f"(>= (x) {rng.choice([2, 2, 2, 4])})"]
            draft.durative(
                "lift", brief, (["(p)", *needs[0]], ["(not (p))"]), needs[1], (needs[2], ["(q)"])
            )
            draft.goal = ["(q)"]
        case 1:
            start = (
                [f"(< (y) {rng.randint(1, 3)})"],
                ["(increase (y) 1)", "(increase (total-cost) 1)"],
            )
            end = (
                [f"(< (x) {copies})"] * draft.chance(0.5),
                ["(decrease (y) 1)", "(increase (x) 1)"],
            )
            draft.durative("bake", duration, start, ["(p)"], end)
            draft.goal = [f"(>= (x) {copies})"]
        case 2:
            draft.durative("send", duration, (["(p)"], []), [], ([], ["(q)"]))
            draft.plain("take", ["(q)", "(not (r))"], ["(not (q))", "(r)"])
            draft.goal = ["(q)", "(r)"]
    if draft.chance(0.6):
        draft.timed(rng.randint(2, ticks + 3), "(not (p))")


def shifts(draft):
    """Three jobs for two workers with calendars, and perhaps a crane, power and a stock."""
    rng, jobs, workers = draft.rng, ["j0", "j1", "j2"], ["u", "v"]
    draft.objects = jobs + workers
    draft.predicates = ["(can ?w ?j) (before ?i ?j) (todo ?j) (done ?j) (due ?j) (ordered)"]
    draft.predicates += ["(free ?w) (busy ?w) (on ?w) (crane)"]
    draft.functions = ["(hours ?w ?j) (draw ?j) (power) (stock)"]
    draft.goal = [f"(done {job})" for job in jobs]
    start = ["(can ?w ?j)", "(todo ?j)"], ["(not (todo ?j))"]
    end, invariant = ([], ["(done ?j)"]), []
    places = [start[0], invariant, invariant, end[0]]

    def lend(need, take, give):
        for part, text in (start[0], need), (start[1], take), (end[1], give):
            part.append(text)

    draft.facts = [*draft.goal]
    if draft.chance(0.7):
        lend("(free ?w)", "(not (free ?w))", "(free ?w)")
        draft.init += [f"(free {worker})" for worker in workers]
        draft.facts += draft.init
    else:
        lend("(not (busy ?w))", "(busy ?w)", "(not (busy ?w))")
        draft.facts += [f"(busy {worker})" for worker in workers]
    for job in jobs:
        draft.init += [f"(todo {job})", f"(= (draw {job}) {rng.randint(1, 2)})"]
        for worker in rng.sample(workers, rng.randint(1, 2)):
            draft.init += [
                f"(can {worker} {job}) (= (hours {worker} {job}) {rng.randint(1, 4) / 100})"
            ]
    if draft.chance(0.5):
        start[0].append("(forall (?i) (imply (before ?i ?j) (done ?i)))")
        draft.init.append("(before {} {})".format(*rng.sample(jobs, 2)))
    for place in rng.sample(places, rng.choice([0, 1, 1, 1, 2])):
        place.append("(on ?w)")
    for worker in workers if "(on ?w)" in str(places) else ():
        on = draft.chance(0.6)
        draft.init += [f"(on {worker})"] * on
        for tick in sorted(rng.sample(range(1, 11), rng.choice([0, 2, 2, 3]) + (not on))):
            on = not on
            draft.timed(tick, f"(on {worker})" if on else f"(not (on {worker}))")
    if draft.chance(0.3):
        rng.choice(places).append("(due ?j)")
        draft.init += [f"(due {job})" for job in jobs]
        draft.timed(rng.randint(2, 8), f"(not (due {rng.choice(jobs)}))")
    more, less, room = (
        "(increase (power) (draw ?j))",
        "(decrease (power) (draw ?j))",
        rng.randint(2, 3),
    )
    match rng.randrange(6):
        case 0:
            lend("(crane)", "(not (crane))", "(crane)")
            draft.init.append("(crane)")
        case 1:
            lend("(>= (power) (draw ?j))", less, more)
            draft.init.append(f"(= (power) {room})")
        case 2:
            lend(f"(<= (+ (power) (draw ?j)) {room})", more, less)
            draft.init.append("(= (power) 0)")
        case 3:
            lend("(can ?w ?j)", less, more)
            invariant.append("(>= (power) 0)")
            draft.init.append(f"(= (power) {room})")
    if draft.chance(0.25):
        lend("(>= (stock) 1)", "(decrease (stock) 1)", "(and)")
        draft.init.append("(= (stock) 2)")
        if draft.chance(0.4):
            draft.timed(rng.randint(2, 7), "(= (stock) 2)")
        else:
            refill = rng.choice(["(increase (stock) 1)", "(assign (stock) 2)"])
            order = ["(not (ordered))"], ["(ordered)"]
            draft.durative("restock", "(= ?duration 0.03)", order, [], ([], [refill]))
    end[1].append(f"(increase (total-cost) {rng.choice(['(draw ?j)', '(* 100 (hours ?w ?j))'])})")
    draft.durative("work", "(= ?duration (hours ?w ?j))", start, invariant, end, "?w ?j")


FAMILIES = {
    "plain": plain,
    "plain-numbers": lambda draft: plain(draft, NUMBERS),
    "timed": timed,
    "timed-numbers": lambda draft: timed(draft, NUMBERS),
    "overlapping": overlapping,
    "shifts": shifts,
}


def _all(parts):
    return f"(and {' '.join(parts)})"


def _at(time, parts):
    """VAL wants a `when` outside its times."""
    return [
        "(when ({0} {2}) ({0} {3}))".format(time, *map(written, parsed(part)))
        if part.startswith("(when")
        else f"({time} {part})"
        for part in parts
        if part != "(and)"
    ]


def _described(state):
    pairs = [*state.values, *((fact, True) for fact in state.facts)]
    return {f"({term[0]})": now for term, now in pairs}


def _moved(term, old, new):
    if old == new:
        return None
    if term in FACTS:
        return term if new else f"(not {term})"
    return f"({'>=' if new > old else '<='} {term} {new})"


def random_plans(task, rng, count):
    """Best plans and walks, many with one row moved, stretched, dropped or repeated."""
    known = [rows for rows in [task.best("makespan")] if rows]
    for _ in range(count):
        rows = list(rng.choice([*known, task.walk(rng, rng.randint(2, 8))]))
        if rows and rng.random() < 0.6:
            name, start, length = row = rows.pop(rng.randrange(len(rows)))
            moved = name, max(0, start + rng.choice([-2, -1, 1, 2, 3]) * TICK), length
            stretched = name, start, length and length + TICK
            rows += rng.choice([[moved], [moved], [moved], [stretched], [], [row, moved]])
        rows.sort(key=lambda row: row[1])
        yield rows if task.temporal else in_turn(name for name, _, _ in rows)
