import pytest

import satplan

DOMAIN = "(define (domain d) (:predicates (p))\n  (:action go :effect (p)))"
PROBLEM = "(define (problem e) (:domain d) (:init) (:goal (p)))"
OPERATORS = "precondition(go, []).\naddpostcondition(go, [p]). deletepostcondition(go, [])."
START = "initial([]).\ngoal([\n  p\n])."


@pytest.mark.parametrize("parts", [(DOMAIN, PROBLEM), (OPERATORS, START)])
@pytest.mark.parametrize(
    "layout",
    [
        "```\n{}\n```\n```\n{}\n```",
        "# Task\nIt's one part (of two:\n\n```lisp\n{}\n```\n1) Then:\n~~~ text\n{}\n~~~\nDone.",
        "``` title=a\r\n{}```\r\nRun:\r\n```sh\r\nsatplan solve (a)\r\n```\r\n  ````\r\n{}",
        "{}\n{}\n```",
    ],
)
def test_only_the_code_is_read(parts, layout):
    assert satplan.parse(layout.format(*parts)) == satplan.parse("\n".join(parts))


def test_a_table_for_a_pddl_task_may_be_fenced():
    model = satplan.parse(DOMAIN, PROBLEM, table="Costs:\n```prolog\ncost(go, 7).\n```\n")
    assert satplan.solve(model).plan.cost == 7


def test_mistakes_keep_their_place():
    text = f"Prose.\n\n```pddl\n{DOMAIN.replace(':effect (p)', ':effect (q)')}\n```"
    [fault] = satplan.check(satplan.texts(text, PROBLEM))
    assert (fault.line, fault.column) == (5, 24)


def test_a_clause_outside_the_fences_is_not_dropped():
    model = satplan.parse(f"```\n{OPERATORS}\n{START}\n```\ncost(go, 7).")
    assert satplan.solve(model).plan.cost == 7


def test_a_block_whose_entry_spans_lines_is_not_dropped():
    model = satplan.parse(f"```\n{OPERATORS}\n{START}\n```\nAnd:\n```\ncost(go,\n  7).\n```")
    assert satplan.solve(model).plan.cost == 7


def test_a_fence_in_a_comment_makes_no_markdown():
    text = f"/* Call it so:\n```\nsatplan solve it.pl\n```\n*/\n{OPERATORS}\n{START}"
    assert satplan.parse(text) == satplan.parse(f"{OPERATORS}\n{START}")
