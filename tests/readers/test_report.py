import satplan
from satplan.readers.report import MAX_DIAGNOSTICS


def mistakes(init):
    domain = "(define (domain d) (:predicates (on)))"
    problem = f"(define (problem p) (:domain d) (:init {init}) (:goal (on)))"
    return satplan.check(satplan.texts(domain, problem))


def test_what_cannot_be_seen_in_a_name_is_spelled_out():
    assert "`on\\u200b`" in mistakes("(on\u200b)")[0].message
    assert "\x1b" not in str(satplan.InputError(mistakes("\x1b[32m (on)")))


def test_an_endless_name_is_cut_short():
    (found,) = mistakes(f"({'z' * 100_000})")
    assert len(found.message) < 500 and found.message.endswith("is not declared")


def test_a_flood_of_mistakes_is_cut_off_and_says_so():
    *listed, last = mistakes("(of) " * 2 * MAX_DIAGNOSTICS)
    assert len(listed) == MAX_DIAGNOSTICS and "there are more" in last.message
