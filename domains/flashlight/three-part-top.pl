% A flashlight whose top is a holder, a light, and a clear plate that covers the light.

recommended([ok(batteries)], replace_batteries).
recommended([ok(light)], replace_light).
recommended([open(case)], disassemble_case).
recommended([open(case)], smash_case).
recommended([open(top)], disassemble_top).
recommended([open(top)], smash_case).
recommended([off(plate)], remove_plate).
recommended([on(plate)], replace_plate).
recommended([closed(case)], assemble_case).
recommended([closed(top)], assemble_top).
recommended([outside(batteries)], turn_over_case).
recommended([outside(batteries)], smash_case).

precondition(replace_light, [open(top), off(plate)]).
deletepostcondition(replace_light, [defective(light)]).
addpostcondition(replace_light, [ok(light)]).

precondition(remove_plate, [open(top), on(plate)]).
deletepostcondition(remove_plate, [on(plate)]).
addpostcondition(remove_plate, [off(plate)]).

precondition(replace_plate, [open(top), off(plate)]).
deletepostcondition(replace_plate, [off(plate)]).
addpostcondition(replace_plate, [on(plate)]).

precondition(assemble_top, [open(top), on(plate)]).
deletepostcondition(assemble_top, [open(top)]).
addpostcondition(assemble_top, [closed(top)]).

% The other operators are those of flashlight.pl.

precondition(replace_batteries, [open(case), outside(batteries), unbroken(case)]).
deletepostcondition(replace_batteries, [outside(batteries), defective(batteries)]).
addpostcondition(replace_batteries, [inside(batteries), ok(batteries)]).

precondition(disassemble_case, [closed(case)]).
deletepostcondition(disassemble_case, [closed(case)]).
addpostcondition(disassemble_case, [open(case)]).

precondition(assemble_case, [open(case), closed(top), unbroken(case)]).
deletepostcondition(assemble_case, [open(case)]).
addpostcondition(assemble_case, [closed(case)]).

precondition(disassemble_top, [open(case), closed(top)]).
deletepostcondition(disassemble_top, [closed(top)]).
addpostcondition(disassemble_top, [open(top)]).

precondition(turn_over_case, [open(case)]).
deletepostcondition(turn_over_case, [inside(batteries)]).
addpostcondition(turn_over_case, [outside(batteries)]).

precondition(smash_case, []).
deletepostcondition(smash_case, [unbroken(case), closed(case), closed(top), inside(batteries)]).
addpostcondition(smash_case, [broken(case), open(case), open(top), outside(batteries)]).

initial([closed(case), closed(top), on(plate), inside(batteries), ok(batteries), defective(light),
         unbroken(case)]).
goal([ok(batteries), ok(light), closed(case), closed(top)]).
