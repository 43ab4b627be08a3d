"""Forward search over the snap actions of a temporal task, with an STN for their times."""
