; 2 1 6      1 2 3      nw n ne
; 4 _ 8  to  8 _ 4      w  c e
; 7 5 3      7 6 5      sw s se
(define (problem eight-puzzle)
  (:domain sliding-tiles)
  (:objects t1 t2 t3 t4 t5 t6 t7 t8 - tile
            nw n ne w c e sw s se - cell)
  (:init
    (at t2 nw) (at t1 n) (at t6 ne)
    (at t4 w) (blank c) (at t8 e)
    (at t7 sw) (at t5 s) (at t3 se)
    (beside nw n) (beside n nw) (beside n ne) (beside ne n)
    (beside w c) (beside c w) (beside c e) (beside e c)
    (beside sw s) (beside s sw) (beside s se) (beside se s)
    (beside nw w) (beside w nw) (beside w sw) (beside sw w)
    (beside n c) (beside c n) (beside c s) (beside s c)
    (beside ne e) (beside e ne) (beside e se) (beside se e))
  (:goal (and
    (at t1 nw) (at t2 n) (at t3 ne)
    (at t8 w) (blank c) (at t4 e)
    (at t7 sw) (at t6 s) (at t5 se))))
