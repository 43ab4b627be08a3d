(define (problem three-cities)
  (:domain parcel-post)
  (:objects oslo riga turin - city
            oslo-depot riga-depot turin-depot - depot
            oslo-airport riga-airport turin-airport - airport
            oslo-truck riga-truck turin-truck - truck
            jet prop - plane
            books cheese lamp seeds skis tea - parcel)
  (:init (in-city oslo-depot oslo) (in-city oslo-airport oslo)
         (in-city riga-depot riga) (in-city riga-airport riga)
         (in-city turin-depot turin) (in-city turin-airport turin)
         (parked oslo-truck oslo-depot) (parked riga-truck riga-depot)
         (parked turin-truck turin-depot)
         (parked jet oslo-airport) (parked prop turin-airport)
         (waiting skis oslo-depot) (waiting books oslo-depot)
         (waiting seeds riga-depot) (waiting tea riga-airport)
         (waiting cheese turin-depot) (waiting lamp turin-depot))
  (:goal (and (waiting skis turin-depot) (waiting books riga-depot)
              (waiting seeds turin-airport) (waiting tea oslo-depot)
              (waiting cheese oslo-depot) (waiting lamp riga-airport))))
