% The rows of flashlight.pl, for --table, with the row for the light last.

recommended([ok(batteries)], replace_batteries).
recommended([open(case)], disassemble_case).
recommended([open(case)], smash_case).
recommended([open(top)], disassemble_top).
recommended([open(top)], smash_case).
recommended([closed(case)], assemble_case).
recommended([closed(top)], assemble_top).
recommended([outside(batteries)], turn_over_case).
recommended([outside(batteries)], smash_case).
recommended([ok(light)], replace_light).
