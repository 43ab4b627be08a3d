"""Plans among other text. The samples imitate what each planner prints."""

import re

import pytest

import satplan
from satplan.model.source import Source
from satplan.readers.plan import read_plan_file
from satplan.render.findings import findings_data, findings_text
from satplan.render.results import result_text

# These names also occur in the logs' other lines.
TRAM = satplan.parse(
    """(define (domain tram) (:predicates (at ?s))
       (:action ride :parameters (?a ?b) :precondition (at ?a) :effect (and (not (at ?a)) (at ?b)))
       (:action search :parameters (?a)) (:action restart))""",
    "(define (problem p) (:domain tram) (:objects a b c 0 1) (:init (at a)) (:goal (at c)))",
)
# Each `>` marks a line of the plan to be taken.
LOGS = {
    "ff": """ff: parsing domain file
domain 'TRAM' defined
 ... done.
Cueing down from goal distance:    2 into depth [1]
                                   1            [1]
                                   0

ff: found legal plan as follows

>step    0: RIDE A B
>        1: RIDE B C

time spent:    0.00 seconds instantiating 25 easy, 0 hard action templates
               0.00 seconds total time
""",
    "metric-ff": """Metric is ((1.00*[RF0](TOTAL-COST)) - () + 0.00)
ff: found legal plan as follows
>step    0: RIDE A B
>        1: RIDE B C
plan cost: 2.000000
""",
    "popf": """Number of literals: 5
Constructing lookup tables: [10%] [100%]
b (1.000 | 0.000);;;; Solution Found
; States evaluated: 3
>0.000: (ride a b)  [1.000]
>1.001: (ride b c)  [1.000]
""",
    "optic": """- Duration of (ride a b) is not constant-bounded
b (1.000 | 0.000)
(G)
; Plan found with metric 9.000
0.000: (restart)  [1.000]
1.001: (ride a c)  [1.000]

 * All goal deadlines now no later than 9.000
; Plan found with metric 2.001
; Time 0.01
>0.000: (ride a b)  [1.000]
>1.001: (ride b c)  [1.000]

Resorting to best-first search
b (1.000 | 0.000)b (0.000 | 1.000)
""",
    "optic's plans alone": """; Plan found with metric 9.000
0.000: (ride a c)  [1.000]
; Plan found with metric 2.001
>0.000: (ride a b)  [1.000]
>1.001: (ride b c)  [1.000]
""",
    "lpg": """Searching ('.' = every 50 search steps):
 solution found:
Plan computed:
   Time: (ACTION) [action Duration; action Cost]
> 0.0000: (RIDE A B) [D:1.00; C:1.00]
> 1.0000: (RIDE B C) [D:1.00; C:1.00]

Solution number: 1
     Plan file:       plan_p_1.SOL
""",
    "fast downward": """Done! [0.000s CPU, 0.002s wall-clock]
[t=0.001s, 9000 KB] Solution found!
restart  (5)
ride a c (1)
[t=0.001s, 9000 KB] Plan length: 2 step(s).
[t=0.002s, 9000 KB] Solution found!
[t=0.002s, 9000 KB] Actual search time: 0.0001s
>ride a b (1)
>ride b c (1)
[t=0.002s, 9000 KB] Plan length: 2 step(s).
Solution found.
search exit code: 0
""",
    "madagascar": """Horizon 0: 5 variables
0 UNSAT (0 decisions 0 conflicts)
SAT (2 decisions 0 conflicts)
PLAN FOUND: 5 steps
>STEP 0.0: ride(a,b)
>STEP 0.1: ride(b,c)
2 actions in the plan.
total time 0.01 preprocess 0.00
""",
    "enhsp": """ g(n)= 1.0 h(n)=1.0
Problem Solved

Found Plan:
>0.0: (ride a b)
>1.0: (ride b c)

Plan-Length:2
Metric (Search):2.0
""",
    "tfd": """Found new plan:
0.00100000: (ride a b) [1.00000000]
3.01100000: (ride b c) [1.00000000]
Rescheduled Plan:
>0.00100000: (ride a b) [1.00000000]
>1.01100000: (ride b c) [1.00000000]
Solution with original makespan 4.011 found (ignoring no-moving-targets-rule).
Plan length: 2 step(s).
""",
    "markdown": """A first try:
```
(ride a c)
```
1. That was wrong, so here's another.

```lisp
>(ride a b)
>(ride b c)
```
2. It is for this task:
```pddl
(define (problem p) (:domain tram)
  (:init
    (at a)))
```
""",
    "log in markdown": "See:\n~~~\nFound Plan:\n>(ride a b)\n>(ride b c)\nPlan-Length:2\n~~~",
    "fence on the last line": "```\n>(ride a b)\n>(ride b c)```\nThat's all.",
    "bare names": "Here is the plan:\n>ride a b\n>ride b c\n\nHope that helps!",
}


def sample(name):
    lines = LOGS[name].split("\n")
    marked = [number for number, line in enumerate(lines, 1) if line.startswith(">")]
    return [line.removeprefix(">") for line in lines], marked


def faulty_lines(lines):
    with pytest.raises(satplan.InputError) as refusal:
        read_plan_file(Source("log", "\n".join(lines)), TRAM)
    return [fault.line for fault in refusal.value.diagnostics]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", LOGS)
def test_the_last_plan_is_taken_and_its_lines_are_named(name, line_end):
    lines, (first, last) = sample(name)
    findings = satplan.validate(TRAM, Source("log", line_end.join(lines))).findings
    assert (findings.valid, findings.action_count) == (True, 2)
    assert findings_data(findings)["lines_used"] == [first, last]
    assert f"lines {first} to {last}" in findings_text(findings)


@pytest.mark.parametrize("edge", [0, 1])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [("ride", "rdie"), ("ride", "fly"), (r"\bb\b", "bb"), (r"ride.*\bb\b", "fly x"), ("^", "?")],
)
@pytest.mark.parametrize("name", LOGS)
def test_a_mistyped_first_or_last_action_is_an_error(name, right, wrong, edge):
    lines, marked = sample(name)
    lines[marked[edge] - 1] = re.sub(right, wrong, lines[marked[edge] - 1], flags=re.IGNORECASE)
    assert marked[edge] in faulty_lines(lines)


@pytest.mark.parametrize("stray", ["xyzzy", "cost: 3", "(ride a", "plan a b"])
@pytest.mark.parametrize("name", LOGS)
def test_a_stray_line_inside_the_plan_is_an_error(name, stray):
    lines, (first, _) = sample(name)
    lines.insert(first, stray)
    assert first + 1 in faulty_lines(lines)


def test_a_log_without_a_plan_is_an_error():
    assert faulty_lines(["ff: parsing domain file", "problem proven unsolvable."]) == [1]


@pytest.mark.parametrize(
    "log",
    ["ff: goal can be simplified to TRUE. The empty plan solves it", "Plan length: 0 step(s)."],
)
def test_a_log_may_report_the_empty_plan(log):
    assert read_plan_file(Source("log", f"parsing: done\n{log}"), TRAM) == ((), (2, 2))


@pytest.mark.parametrize("name", ["logistics", "crew", "canal", "flashlight", "registers", "dna"])
def test_all_that_solve_prints_is_a_plan(name):
    task = satplan.examples()[name].task
    result = satplan.solve(task)
    findings = satplan.validate(task, [result_text(result, explain=True, timeline=True)]).findings
    assert (findings.valid, findings.action_count) == (True, len(result.plan.actions))


def test_repair_and_explain_name_the_lines_too():
    lines, (first, last) = sample("ff")
    repaired = satplan.repair(TRAM, lines).result
    for answer in (repaired, satplan.explain(TRAM, plan=lines, why="(ride a b)")):
        assert f"lines {first} to {last}" in answer.diagnostics[0].message
