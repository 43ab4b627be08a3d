% Measure 4 litres with a jug of 5 and a jug of 3, a tap and a drain.

% For any difference that wants more water in a jug.
recommended([level(J) >= _], fill(J)).
recommended([level(J) >= _], pour(_, J)).
recommended([level(J) >= _], top_up(_, J)).

% For any that wants less.
recommended([level(J) =< _], empty(J)).
recommended([level(J) =< _], pour(J, _)).
recommended([level(J) =< _], top_up(J, _)).

precondition(fill(J), [level(J) < size(J)]).
deletepostcondition(fill(_), []).
addpostcondition(fill(J), [assign(level(J), size(J))]).

precondition(empty(J), [level(J) > 0]).
deletepostcondition(empty(_), []).
addpostcondition(empty(J), [assign(level(J), 0)]).

% All of A goes into B.
precondition(pour(A, B), [level(A) > 0, level(A) + level(B) =< size(B)]) :- A \= B.
deletepostcondition(pour(_, _), []).
addpostcondition(pour(A, B), [increase(level(B), level(A)), assign(level(A), 0)]).

% B is filled to the brim, and the rest stays in A.
precondition(top_up(A, B), [level(B) < size(B), level(A) > size(B) - level(B)]) :- A \= B.
deletepostcondition(top_up(_, _), []).
addpostcondition(top_up(A, B), [decrease(level(A), size(B) - level(B)), assign(level(B), size(B))]).

initial([size(big) = 5, size(small) = 3, level(big) = 0, level(small) = 0]).
goal([level(big) =:= 4]).
