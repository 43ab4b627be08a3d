; Overhauling pumps. Who is busy and which tools are taken is left to crew.pl.
(define (domain crew)
  (:requirements :strips :typing)
  (:types technician pump)
  (:predicates
    (electrician ?t - technician) (fitter ?t - technician)
    (running ?p - pump) (isolated ?p - pump) (drained ?p - pump)
    (mounted ?p - pump) (lifted ?p - pump)
    (sealed ?p - pump) (rewired ?p - pump) (refitted ?p - pump) (overhauled ?p - pump))

  (:action isolate
    :parameters (?t - technician ?p - pump)
    :precondition (and (electrician ?t) (running ?p))
    :effect (and (not (running ?p)) (isolated ?p)))

  (:action drain
    :parameters (?t - technician ?p - pump)
    :precondition (and (fitter ?t) (isolated ?p))
    :effect (drained ?p))

  (:action rewire
    :parameters (?t - technician ?p - pump)
    :precondition (and (electrician ?t) (isolated ?p))
    :effect (rewired ?p))

  (:action lift
    :parameters (?t - technician ?p - pump)
    :precondition (and (fitter ?t) (drained ?p) (mounted ?p))
    :effect (and (not (mounted ?p)) (lifted ?p)))

  (:action reseal
    :parameters (?t - technician ?p - pump)
    :precondition (and (fitter ?t) (lifted ?p))
    :effect (sealed ?p))

  (:action refit
    :parameters (?t - technician ?p - pump)
    :precondition (and (fitter ?t) (lifted ?p) (sealed ?p))
    :effect (and (not (lifted ?p)) (mounted ?p) (refitted ?p)))

  (:action restart
    :parameters (?t - technician ?p - pump)
    :precondition (and (electrician ?t) (isolated ?p) (mounted ?p) (refitted ?p) (rewired ?p))
    :effect (and (not (isolated ?p)) (not (drained ?p)) (running ?p) (overhauled ?p))))
