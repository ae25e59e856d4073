import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

from coreset_gym.wrappers import CoresetObservation
from envs_tests.coresets.invariants import true_error


class Swarm(gymnasium.Env):
    """Points at (x, y) with their own number as a third feature."""

    def __init__(self, form):
        row = spaces.Box(1, 100, (3,))
        table = spaces.Box(1, 100, (60, 3))
        self.form = form
        self.action_space = spaces.Discrete(1)
        self.observation_space = {
            "box": table,
            "sequence": spaces.Sequence(row),
            "dict": spaces.Dict(points=table, clock=spaces.Discrete(2)),
        }[form]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rows = np.column_stack([self.np_random.uniform(1, 100, (60, 2)), np.arange(1, 61)])
        return self.step(0)[0], {}

    def step(self, action):
        self.rows[:, :2] = (self.rows[:, :2] + self.np_random.normal(0, 2, (60, 2))).clip(1, 100)
        count = self.np_random.choice([0, 3, 30, 60]) if self.form == "sequence" else 60
        self.shown = self.rows[:count].astype(np.float32)
        forms = {"box": self.shown, "sequence": tuple(self.shown)}
        return forms.get(self.form, {"points": self.shown, "clock": 0}), 0.0, False, False, {}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("compressor", ["net", "kinematic"])
@pytest.mark.parametrize("form", ["box", "sequence", "dict"])
def test_slots_stand_for_the_points(form, compressor):
    key = "points" if form == "dict" else None
    env = CoresetObservation(Swarm(form), 8, key=key, columns=[0, 1], compressor=compressor)
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    for _ in range(100):
        observation, *_, info = env.step(0)
        assert observation in env.observation_space
        slots, points = observation[key] if key else observation, env.unwrapped.shown
        used = slots[slots[:, -1] == 1]
        assert true_error(points[:, :2], used[:, :2]) <= info["coreset_error"]
        assert slots[:, -2].sum() == pytest.approx(min(len(points), 1))
        assert np.array_equal(used[:, 2], env.coreset.indices + 1)


@pytest.mark.parametrize(
    ("form", "arguments", "message"),
    [
        ("dict", {}, "key="),
        ("dict", {"key": "people"}, "no entry 'people'"),
        ("box", {"columns": [3]}, "columns must"),
        ("box", {"compressor": "nett"}, "Did you mean 'net'"),
    ],
)
def test_a_misfit_is_explained(form, arguments, message):
    with pytest.raises(ValueError, match=message):
        CoresetObservation(Swarm(form), 8, **arguments)
