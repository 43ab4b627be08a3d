"""The `:requirements` flags. They switch nothing on, so only their spelling is checked."""

from satplan.readers.pddl.definitions import Definition
from satplan.readers.pddl.syntax import sketch

_FLAGS = frozenset(
    {
        *(":strips", ":typing", ":equality", ":adl", ":conditional-effects"),
        *(":negative-preconditions", ":disjunctive-preconditions", ":existential-preconditions"),
        *(":universal-preconditions", ":quantified-preconditions", ":derived-predicates"),
        *(":fluents", ":numeric-fluents", ":object-fluents", ":action-costs", ":goal-utilities"),
        *(":durative-actions", ":duration-inequalities", ":continuous-effects", ":time"),
        *(":timed-initial-literals", ":timed-initial-fluents", ":preferences", ":constraints"),
        # PDDL 1.2
        *(":domain-axioms", ":subgoal-through-axioms", ":safety-constraints", ":ucpop"),
        *(":expression-evaluation", ":open-world", ":true-negation"),
        *(":action-expansions", ":foreach-expansions", ":dag-expansions"),
        # PPDDL, HDDL and other extensions, whose features are refused where they are used.
        *(":probabilistic-effects", ":rewards", ":mdp", ":non-deterministic", ":contingent"),
        *(":hierarchy", ":method-preconditions", ":multi-agent", ":unfactored-privacy"),
    }
)


def check_requirements(definition: Definition) -> None:
    for section in definition.all(":requirements"):
        speller = section.document.page.report.speller
        for index, flag in enumerate(map(sketch, section.group[1:]), 1):
            if flag not in _FLAGS:
                hint = speller.hint(flag, _FLAGS, "remove it; a feature counts where it is used")
                section.item(index).add("warning", f"`{flag}` is no requirement of PDDL", hint)
