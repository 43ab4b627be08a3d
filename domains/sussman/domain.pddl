; One arm moves one block at a time.
(define (domain blocks)
  (:requirements :strips :equality :negative-preconditions)
  (:predicates (on ?block ?below) (on-table ?block) (clear ?block))

  (:action stack
    :parameters (?block ?onto)
    :precondition (and (on-table ?block) (clear ?block) (clear ?onto) (not (= ?block ?onto)))
    :effect (and (on ?block ?onto) (not (on-table ?block)) (not (clear ?onto))))

  (:action unstack
    :parameters (?block ?from)
    :precondition (and (on ?block ?from) (clear ?block))
    :effect (and (on-table ?block) (clear ?from) (not (on ?block ?from)))))
