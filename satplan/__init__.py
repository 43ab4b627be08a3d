"""A planner for PDDL tasks and means-ends difference tables.

`__init__.pyi` lists the exports. Each is imported on first use, so that a command loads only what
it runs.
"""

from importlib import import_module

# `lazy_loader` does this with `ast`, which would delay the first worker by some 10 ms.
with open(f"{__file__}i", encoding="utf-8") as _stub:
    _imports = [text.replace("(", " ").split() for text in _stub.read().split("\nfrom ")[1:]]
_HOMES = {name: module for module, _, name, *_ in _imports}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'satplan' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
