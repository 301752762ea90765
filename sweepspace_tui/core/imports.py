"""Keeps slow libraries from loading more of themselves than is used."""

import importlib
import importlib.util
import sys
import threading

_EAGER_PACKAGES = ("acp", "mcp", "mcp.client", "mcp.server")
"""Each one's `__init__` imports all its modules. For `acp` that takes 70 times what we use."""

_lock = threading.Lock()


def import_narrowly(module: str) -> None:
    """Imports the module. An eager package's `__init__` runs only if one of its names is used."""
    with _lock:
        for name in _EAGER_PACKAGES:
            if name not in sys.modules:
                _defer(name)
    importlib.import_module(module)


def _defer(name: str) -> None:
    spec = importlib.util.find_spec(name)
    assert spec and spec.loader
    package, run = importlib.util.module_from_spec(spec), spec.loader.exec_module

    def finish(attribute: str) -> object:
        # Python asks for a submodule before it imports it, and inspecting code asks for dunders.
        if attribute.startswith("__") or importlib.util.find_spec(f"{name}.{attribute}"):
            raise AttributeError(attribute)
        del package.__getattr__
        run(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = finish
    sys.modules[name] = package
    outer, _, inner = name.rpartition(".")
    if outer:
        setattr(sys.modules[outer], inner, package)
