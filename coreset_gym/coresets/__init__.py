"""Small sets of points that stand for many."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coreset_gym.coresets.library import KinematicCoreset, NetCoreset

__all__ = ["KinematicCoreset", "NetCoreset"]


def __getattr__(name: str) -> Any:
    """Load the library on first use, so that an environment imports only its own compressor."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.library:{name}")
