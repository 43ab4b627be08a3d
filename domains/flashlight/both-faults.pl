% A problem for flashlight.pl: the light has gone as well as the batteries.

initial([closed(case), closed(top), inside(batteries), defective(batteries), defective(light),
         unbroken(case)]).
goal([ok(batteries), ok(light), closed(case), closed(top)]).
