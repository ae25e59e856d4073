"""The loop of a control program: measure, ask for targets, and send them to the robots.

`Field` stands in for your tracking system and your robots' drivers.
"""

import numpy as np

from coreset_baselines.live import Controller


class Field:
    """Visitors who walk in at the gate and leave again, and robots that nearly do as told."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.robots = np.array([[2.0, 2.0], [4.0, 2.0], [6.0, 2.0]])
        self.visitors = {}

    def measure(self, tick):
        self.visitors[f"badge-{tick}"] = np.array([1.0, self.rng.uniform(5, 25)])
        self.visitors = {
            name: at + np.array([0.5, 0]) for name, at in self.visitors.items() if at[0] < 39
        }
        return self.robots, list(self.visitors.values()), list(self.visitors)

    def send(self, targets):
        self.robots = targets + self.rng.normal(0, 0.02, targets.shape)


def main():
    field = Field()
    controller = Controller(
        "Relay",
        "kcenter",
        arena=(40, 30),
        n_robots=3,
        max_speed=1.0,
        link_range=15,
        robot_radius=0.4,
        obstacles=[(18, 12, 22, 18)],
    )
    for tick in range(150):
        robots, visitors, badges = field.measure(tick)
        field.send(controller.step(robots, visitors, ids=badges))
    worst = np.linalg.norm(np.array(visitors)[:, None] - field.robots, axis=2).min(axis=1).max()
    print(f"The worst-served of {len(visitors)} visitors is {worst:.1f} m from a robot.")
    return worst


if __name__ == "__main__":
    main()
