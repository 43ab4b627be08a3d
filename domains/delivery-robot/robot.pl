% A robot carries a parcel from the store to the lab, and must keep some charge in hand.

recommended([in(P, Place)], drop(_, P, Place)).
recommended([holding(R, P)], pick_up(R, P, _)).
recommended([at(R, Place)], move(R, _, Place)).
recommended([charge(R) >= _], recharge(R, _)).

precondition(move(R, A, B), [at(R, A), charge(R) >= distance(A, B)]).
deletepostcondition(move(R, A, _), [at(R, A)]).
addpostcondition(move(R, A, B), [at(R, B), decrease(charge(R), distance(A, B))]).

precondition(recharge(R, Place), [charger(Place), at(R, Place)]).
deletepostcondition(recharge(_, _), []).
addpostcondition(recharge(R, _), [assign(charge(R), battery(R))]).

precondition(pick_up(R, P, Place), [in(P, Place), at(R, Place)]).
deletepostcondition(pick_up(_, P, Place), [in(P, Place)]).
addpostcondition(pick_up(R, P, _), [holding(R, P)]).

precondition(drop(R, P, Place), [holding(R, P), at(R, Place)]).
deletepostcondition(drop(R, P, _), [holding(R, P)]).
addpostcondition(drop(_, P, Place), [in(P, Place)]).

initial([at(r1, dock), charger(dock), in(parcel, store),
         charge(r1) = 8, battery(r1) = 20,
         distance(dock, store) = 3, distance(store, dock) = 3,
         distance(dock, lab) = 4, distance(lab, dock) = 4,
         distance(store, lab) = 6.5, distance(lab, store) = 6.5]).
goal([in(parcel, lab), charge(r1) >= 5]).
