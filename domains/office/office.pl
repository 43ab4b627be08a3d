% A new employee wants lunch. Earlier rows are tried first.

recommended([not(hungry)], visit_cafeteria).
recommended([not(hungry)], visit_vending_machine).
recommended([has(change)], visit_your_office).
recommended([has(change)], visit_secretary).
recommended([knows_way(_)], visit_your_office).
recommended([knows_way(_)], visit_secretary).
recommended([knows_way(_)], visit_colleague).

precondition(visit_cafeteria, [knows_way(cafeteria)]).
deletepostcondition(visit_cafeteria, [hungry]).
addpostcondition(visit_cafeteria, []).

precondition(visit_vending_machine, [knows_way(vending_machine), has(change)]).
deletepostcondition(visit_vending_machine, [hungry]).
addpostcondition(visit_vending_machine, []).

precondition(visit_your_office, []).
deletepostcondition(visit_your_office, []).
addpostcondition(visit_your_office,
    [has(change), knows_way(cafeteria), knows_way(vending_machine), knows_way(secretary)]).

precondition(visit_secretary, [knows_way(secretary), available(secretary)]).
deletepostcondition(visit_secretary, []).
addpostcondition(visit_secretary,
    [has(change), knows_way(cafeteria), knows_way(vending_machine), knows_way(secretary)]).

precondition(visit_colleague, []).
deletepostcondition(visit_colleague, []).
addpostcondition(visit_colleague,
    [knows_way(cafeteria), knows_way(vending_machine), knows_way(secretary)]).

initial([hungry, available(secretary)]).
goal([not(hungry)]).
