% Synthesising the strand A+C+G in one test tube. The bases come capped with an X on their right.

recommended([free(Strand)], detach(Strand)).
% A stripped end decays unless it is used at once, so the two operators are advised as a sequence.
recommended([capped(Longer)], [strip_x(Strand), add_base(Strand, _, Longer)]) :-
    extends(Strand, _, Longer).
recommended([capped(Base)], add_first_base(Base)) :- base(Base).
recommended([stripped(Strand)], strip_x(Strand)).
recommended([in_tube(beads)], add_beads).
recommended([in_tube(binder)], add_binder).
recommended([not(in_tube(binder))], neutralize_binder).

precondition(add_beads, [not(stripped(_))]).
deletepostcondition(add_beads, []).
addpostcondition(add_beads, [in_tube(beads)]).

precondition(add_binder, [in_tube(beads), not(stripped(_))]).
deletepostcondition(add_binder, []).
addpostcondition(add_binder, [in_tube(binder)]).

precondition(neutralize_binder, [in_tube(binder), not(stripped(_))]).
deletepostcondition(neutralize_binder, [in_tube(binder)]).
addpostcondition(neutralize_binder, []).

precondition(add_first_base(Base), [in_tube(beads), in_tube(binder), not(started)]) :- base(Base).
deletepostcondition(add_first_base(_), []).
addpostcondition(add_first_base(Base), [capped(Base), started]).

% With the binder still active, the next base would start strands of its own on the beads.
precondition(strip_x(Strand), [capped(Strand), not(in_tube(binder))]).
deletepostcondition(strip_x(Strand), [capped(Strand)]).
addpostcondition(strip_x(Strand), [stripped(Strand)]).

precondition(add_base(Strand, Base, Longer), [stripped(Strand)]) :- extends(Strand, Base, Longer).
deletepostcondition(add_base(Strand, _, _), [stripped(Strand)]).
addpostcondition(add_base(_, _, Longer), [capped(Longer)]).

precondition(detach(Strand), [stripped(Strand)]).
deletepostcondition(detach(Strand), [stripped(Strand)]).
addpostcondition(detach(Strand), [free(Strand)]).

base(a). base(c). base(g). base(t).
extends(a, a, aa). extends(a, c, ac). extends(a, g, ag). extends(a, t, at).
extends(ac, a, aca). extends(ac, c, acc). extends(ac, g, acg). extends(ac, t, act).

initial([]).
goal([free(acg)]).
