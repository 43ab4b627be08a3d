from satplan.cli import main

main()
