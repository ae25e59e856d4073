"""Training with Stable-Baselines3: vector environments, set policies, recipes and weights."""

try:
    from coreset_train.agents import env_settings, load_policy
    from coreset_train.policies import MaskableSetPolicy, SetPolicy, SetSacPolicy
    from coreset_train.training import train
    from coreset_train.vec_env import make_vec_env
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"Training and trained policies need {error.name}. Install coreset-gym's `train` extra: "
        'in its checkout, run pip install ".[train]"',
        name=error.name,
    ) from error

__all__ = [
    "MaskableSetPolicy",
    "SetPolicy",
    "SetSacPolicy",
    "env_settings",
    "load_policy",
    "make_vec_env",
    "train",
]
