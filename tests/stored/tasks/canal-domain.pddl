(define (domain canal)
  (:requirements :typing :durative-actions :duration-inequalities :timed-initial-literals :fluents)
  (:types boat bridge keeper reach)
  (:predicates
    (at ?b - boat ?r - reach)
    (water ?from ?to - reach)
    (spans ?g - bridge ?from ?to - reach)
    (stationed ?k - keeper ?g - bridge)
    (free ?k - keeper)
    (raised ?g - bridge)
    (clear ?g - bridge)
    (road-quiet)
    (berth ?r - reach)
    (moored ?b - boat))
  (:functions (distance ?from ?to - reach) (speed ?b - boat))

  (:durative-action sail
    :parameters (?b - boat ?from ?to - reach)
    :duration (= ?duration (/ (distance ?from ?to) (speed ?b)))
    :condition (and (at start (at ?b ?from)) (over all (water ?from ?to)))
    :effect (and (at start (not (at ?b ?from))) (at end (at ?b ?to))))

  ; The bridge is up only while its keeper holds it, and the road will not wait for long.
  (:durative-action hold-up
    :parameters (?k - keeper ?g - bridge)
    :duration (and (>= ?duration 2) (<= ?duration 10))
    :condition (and (at start (stationed ?k ?g)) (at start (free ?k)) (over all (road-quiet)))
    :effect (and (at start (not (free ?k))) (at start (raised ?g))
                 (at end (not (raised ?g))) (at end (free ?k))))

  (:durative-action pass
    :parameters (?b - boat ?g - bridge ?from ?to - reach)
    :duration (= ?duration 4)
    :condition (and (at start (spans ?g ?from ?to)) (at start (at ?b ?from)) (at start (clear ?g))
                    (over all (raised ?g)))
    :effect (and (at start (not (at ?b ?from))) (at start (not (clear ?g)))
                 (at end (at ?b ?to)) (at end (clear ?g))))

  (:action moor
    :parameters (?b - boat ?r - reach)
    :precondition (and (at ?b ?r) (berth ?r))
    :effect (and (not (at ?b ?r)) (moored ?b))))
