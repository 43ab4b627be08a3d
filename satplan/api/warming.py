"""Preparing an installation."""

from satplan.engines.compilation import compile_search, has_cache


def warm() -> bool:
    """Compiles the search engine into Numba's cache, which takes some ten seconds once.

    False if there is no writable folder for that cache, so that each process compiles anew.
    """
    compile_search(optimal=False)
    compile_search(optimal=True)
    return has_cache()
