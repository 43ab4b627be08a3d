"""Preparing an installation."""

from satplan.driver.compilation import compile_search


def warm() -> None:
    """Compiles the search engine into Numba's cache, which takes some ten seconds once."""
    compile_search(optimal=False)
    compile_search(optimal=True)
