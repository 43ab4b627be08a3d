"""A small timed task with every kind of number in time, and a plan of it."""

ROVERS = """(define (domain rovers) (:requirements :typing :time :fluents :timed-initial-literals)
  (:types robot site)
  (:predicates (in ?r - robot ?s - site) (dock ?s - site) (done ?s - site))
  (:functions (energy ?r - robot) (rate) (dist ?a ?b - site) (heat) (limit) (spent))
  (:durative-action drive :parameters (?r - robot ?a ?b - site)
    :duration (= ?duration (dist ?a ?b))
    :condition (and (at start (in ?r ?a)) (at start (>= (energy ?r) (* 2 (dist ?a ?b)))))
    :effect (and (at start (not (in ?r ?a))) (at end (in ?r ?b))
                 (at start (decrease (energy ?r) (* 2 (dist ?a ?b))))))
  (:durative-action charge :parameters (?r - robot ?s - site)
    :duration (= ?duration (/ (- 20 (energy ?r)) (rate)))
    :condition (and (at start (dock ?s)) (over all (in ?r ?s)))
    :effect (and (at end (increase (energy ?r) (* ?duration (rate))))
                 (at end (increase (spent) ?duration))))
  (:durative-action drill :parameters (?r - robot ?s - site) :duration (= ?duration 4)
    :condition (and (over all (in ?r ?s)) (over all (<= (heat) (limit))))
    :effect (and (at start (increase (heat) 3)) (at end (decrease (heat) 3))
                 (at end (done ?s)))))"""
TWO = """(define (problem two) (:domain rovers) (:objects r1 r2 - robot base hill - site)
  (:init (in r1 base) (in r2 base) (dock base) (= (energy r1) 10) (= (energy r2) 3) (= (rate) 3)
    (= (dist base hill) 10) (= (heat) 0) (= (limit) 2) (= (spent) 0) (at 10 (= (limit) 5)))
  (:goal (and (done hill) (done base)))
  (:metric minimize (+ (* 2 (total-time)) (spent))))"""
PLAN = [
    "0: (charge r1 base) [3.333334]",
    "3.4: (drive r1 base hill) [10]",
    "10.5: (drill r2 base) [4]",
    "15: (drill r1 hill) [4]",
]
RANGED = ROVERS.replace(
    "(= ?duration (/ (- 20 (energy ?r)) (rate)))", "(and (>= ?duration 1) (<= ?duration 5))"
)
