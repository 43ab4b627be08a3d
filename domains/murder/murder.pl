% A country-house mystery: do away with Sir Reginald, unseen, and leave no weapon to be found.

recommended([dead(reginald)], stab).
recommended([hidden(knife)], hide_knife).
recommended([holding(knife)], pick_up_knife).
recommended([empty(corridor)], wait_for_empty_corridor).
recommended([unlocked(door)], knock).
recommended([in(his_room)], go(corridor, his_room)).
recommended([in(your_room)], go(corridor, your_room)).
recommended([in(corridor)], go(your_room, corridor)).
recommended([in(corridor)], go(his_room, corridor)).

precondition(stab, [holding(knife), in(his_room), at_home(reginald), alive(reginald)]).
deletepostcondition(stab, [alive(reginald)]).
addpostcondition(stab, [dead(reginald)]).

precondition(pick_up_knife, [in(your_room), on_table(knife)]).
deletepostcondition(pick_up_knife, [on_table(knife)]).
addpostcondition(pick_up_knife, [holding(knife)]).

precondition(hide_knife, [holding(knife), in(your_room)]).
deletepostcondition(hide_knife, [holding(knife)]).
addpostcondition(hide_knife, [hidden(knife)]).

precondition(wait_for_empty_corridor, [busy(corridor)]).
deletepostcondition(wait_for_empty_corridor, [busy(corridor)]).
addpostcondition(wait_for_empty_corridor, [empty(corridor)]).

% He answers the door himself.
precondition(knock, [in(corridor), at_home(reginald), alive(reginald)]).
deletepostcondition(knock, [locked(door)]).
addpostcondition(knock, [unlocked(door)]).

% Nobody sees you, because you only step into an empty corridor. It fills once you have left it.
precondition(go(your_room, corridor), [in(your_room), empty(corridor)]).
deletepostcondition(go(your_room, corridor), [in(your_room)]).
addpostcondition(go(your_room, corridor), [in(corridor)]).

precondition(go(his_room, corridor), [in(his_room), empty(corridor)]).
deletepostcondition(go(his_room, corridor), [in(his_room)]).
addpostcondition(go(his_room, corridor), [in(corridor)]).

precondition(go(corridor, his_room), [in(corridor), unlocked(door)]).
deletepostcondition(go(corridor, his_room), [in(corridor), empty(corridor)]).
addpostcondition(go(corridor, his_room), [in(his_room), busy(corridor)]).

precondition(go(corridor, your_room), [in(corridor)]).
deletepostcondition(go(corridor, your_room), [in(corridor), empty(corridor)]).
addpostcondition(go(corridor, your_room), [in(your_room), busy(corridor)]).

initial([in(your_room), busy(corridor), on_table(knife), alive(reginald), at_home(reginald),
         locked(door)]).
goal([dead(reginald), hidden(knife), in(your_room)]).
