(define (domain monkey)
  (:requirements :strips :typing :equality)
  (:types place)
  (:predicates (monkey-at ?p - place) (box-at ?p - place))

  (:action go
    :parameters (?from ?to - place)
    :precondition (and (monkey-at ?from) (not (= ?from ?to)))
    :effect (and (monkey-at ?to) (not (monkey-at ?from))))

  (:action push
    :parameters (?from ?to - place)
    :precondition (and (monkey-at ?from) (box-at ?from) (not (= ?from ?to)))
    :effect (and (monkey-at ?to) (not (monkey-at ?from))
                 (box-at ?to) (not (box-at ?from)))))
