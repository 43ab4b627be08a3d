(define (problem two-boats)
  (:domain canal)
  (:objects barge launch - boat
            lift-bridge - bridge
            keeper - keeper
            wharf boathouse below basin - reach)
  (:init
    (at barge wharf) (at launch boathouse)
    (water wharf below) (water boathouse below) (spans lift-bridge below basin) (berth basin)
    (stationed keeper lift-bridge) (free keeper) (clear lift-bridge)
    (= (distance wharf below) 900) (= (distance boathouse below) 500)
    (= (speed barge) 80) (= (speed launch) 125)
    ; In minutes: the bridge may be raised only between the two rushes on the road.
    (at 10 (road-quiet))
    (at 25 (not (road-quiet))))
  (:goal (and (moored barge) (moored launch)))
  (:metric minimize (total-time)))
