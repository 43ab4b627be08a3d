% Swap the values of x and y. A copy overwrites its target, and there is one spare register.

recommended([holds(To, Value)], copy(_, To, Value)).

precondition(copy(From, To, Value), [holds(From, Value)]) :-
    register(From), register(To), From \= To.
deletepostcondition(copy(_, To, _), [holds(To, _)]).
addpostcondition(copy(_, To, Value), [holds(To, Value)]).

register(x). register(y). register(spare).

initial([holds(x, 1), holds(y, 2), holds(spare, 0)]).
goal([holds(x, 2), holds(y, 1)]).
