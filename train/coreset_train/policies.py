"""The module that the `model.zip` files of release 0.2.0 name, so that SB3 still loads them."""

from coreset_train.sb3.policies import MaskableSetPolicy, SetPolicy, SetSacPolicy

__all__ = ["MaskableSetPolicy", "SetPolicy", "SetSacPolicy"]
