(define (domain water-jugs)
  (:requirements :typing :equality :negative-preconditions :numeric-fluents)
  (:types jug)
  (:functions (level ?j - jug) (size ?j - jug))

  (:action fill
    :parameters (?j - jug)
    :precondition (< (level ?j) (size ?j))
    :effect (assign (level ?j) (size ?j)))

  (:action empty
    :parameters (?j - jug)
    :precondition (> (level ?j) 0)
    :effect (assign (level ?j) 0))

  ; All of ?a goes into ?b.
  (:action pour
    :parameters (?a ?b - jug)
    :precondition (and (not (= ?a ?b))
                       (> (level ?a) 0)
                       (<= (+ (level ?a) (level ?b)) (size ?b)))
    :effect (and (increase (level ?b) (level ?a))
                 (assign (level ?a) 0)))

  ; ?b is filled to the brim, and the rest stays in ?a.
  (:action top-up
    :parameters (?a ?b - jug)
    :precondition (and (not (= ?a ?b))
                       (< (level ?b) (size ?b))
                       (> (level ?a) (- (size ?b) (level ?b))))
    :effect (and (decrease (level ?a) (- (size ?b) (level ?b)))
                 (assign (level ?b) (size ?b)))))
