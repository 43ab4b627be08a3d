% Minutes. The first entry that matches wins.
duration(isolate(_, _), 10).
duration(drain(_, sump), 40).
duration(drain(_, _), 20).
duration(rewire(_, _), 45).
duration(lift(_, _), 15).
duration(reseal(ben, _), 30).
duration(reseal(_, _), 50).
duration(refit(_, _), 20).
duration(restart(_, _), 10).

% A technician does one thing at a time. There is one hoist, and two tool kits.
uses(isolate(T, _), [technician(T)]).
uses(drain(T, _), [technician(T)]).
uses(rewire(T, _), [technician(T), toolkit]).
uses(lift(T, _), [technician(T), hoist]).
uses(reseal(T, _), [technician(T), toolkit]).
uses(refit(T, _), [technician(T), hoist]).
uses(restart(T, _), [technician(T)]).
capacity(toolkit, 2).
