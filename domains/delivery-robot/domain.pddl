(define (domain delivery-robot)
  (:requirements :typing :numeric-fluents)
  (:types robot parcel place)
  (:predicates (at ?r - robot ?place - place) (charger ?place - place)
               (in ?p - parcel ?place - place) (holding ?r - robot ?p - parcel))
  (:functions (charge ?r - robot) (battery ?r - robot) (distance ?a ?b - place))

  (:action move
    :parameters (?r - robot ?a ?b - place)
    :precondition (and (at ?r ?a) (>= (charge ?r) (distance ?a ?b)))
    :effect (and (not (at ?r ?a)) (at ?r ?b) (decrease (charge ?r) (distance ?a ?b))))

  (:action recharge
    :parameters (?r - robot ?place - place)
    :precondition (and (charger ?place) (at ?r ?place))
    :effect (assign (charge ?r) (battery ?r)))

  (:action pick-up
    :parameters (?r - robot ?p - parcel ?place - place)
    :precondition (and (in ?p ?place) (at ?r ?place))
    :effect (and (not (in ?p ?place)) (holding ?r ?p)))

  (:action drop
    :parameters (?r - robot ?p - parcel ?place - place)
    :precondition (and (holding ?r ?p) (at ?r ?place))
    :effect (and (not (holding ?r ?p)) (in ?p ?place))))
