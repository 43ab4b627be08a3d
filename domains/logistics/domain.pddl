; Trucks carry parcels within a city, and planes carry them between airports.
(define (domain parcel-post)
  (:requirements :strips :typing :equality :negative-preconditions)
  (:types truck plane - vehicle
          depot airport - site
          vehicle site parcel city)
  (:predicates (parked ?v - vehicle ?s - site)
               (waiting ?p - parcel ?s - site)
               (aboard ?p - parcel ?v - vehicle)
               (in-city ?s - site ?c - city))

  (:action load
    :parameters (?p - parcel ?v - vehicle ?s - site)
    :precondition (and (parked ?v ?s) (waiting ?p ?s))
    :effect (and (not (waiting ?p ?s)) (aboard ?p ?v)))

  (:action unload
    :parameters (?p - parcel ?v - vehicle ?s - site)
    :precondition (and (parked ?v ?s) (aboard ?p ?v))
    :effect (and (not (aboard ?p ?v)) (waiting ?p ?s)))

  (:action drive
    :parameters (?t - truck ?from ?to - site ?c - city)
    :precondition (and (parked ?t ?from) (in-city ?from ?c) (in-city ?to ?c) (not (= ?from ?to)))
    :effect (and (not (parked ?t ?from)) (parked ?t ?to)))

  (:action fly
    :parameters (?a - plane ?from ?to - airport)
    :precondition (and (parked ?a ?from) (not (= ?from ?to)))
    :effect (and (not (parked ?a ?from)) (parked ?a ?to))))
