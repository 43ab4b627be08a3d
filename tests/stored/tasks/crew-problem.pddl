(define (problem three-pumps)
  (:domain crew)
  (:objects ada ben cho - technician
            feed booster sump - pump)
  (:init
    (electrician ada) (fitter ben) (fitter cho) (electrician cho)
    (running feed) (running booster) (running sump)
    (mounted feed) (mounted booster) (mounted sump))
  (:goal (and (overhauled feed) (overhauled booster) (overhauled sump))))
