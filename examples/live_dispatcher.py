"""The loop of a dispatch program: collect the open orders, plan, and start each free robot.

`Site` stands in for your order system and your robots' drivers.
"""

import math

import numpy as np

from coreset_baselines.live import Dispatcher

SPEED = 1.2  # metres a second


class Site:
    """Orders come for ten minutes, and robots take a little longer than they should."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.robots = [{"x": 5.0 * index, "y": 0.0, "free_at": 0.0} for index in range(3)]
        self.orders, self.waits = [], []

    def take_orders(self, now):
        if now < 600 and self.rng.random() < 0.5:
            x, y, drop_x, drop_y = self.rng.uniform(0, 40, 4)
            self.orders.append({"release": now, "x": x, "y": y, "drop_x": drop_x, "drop_y": drop_y})

    def send(self, index, order, now):
        robot, pickup = self.robots[index], (order["x"], order["y"])
        fetch = math.dist((robot["x"], robot["y"]), pickup) / SPEED
        carry = math.dist(pickup, (order["drop_x"], order["drop_y"])) / SPEED
        free_at = now + (fetch + carry) * self.rng.uniform(1, 1.1)
        robot.update(x=order["drop_x"], y=order["drop_y"], free_at=free_at)
        self.orders.remove(order)
        self.waits.append(now + fetch - order["release"])


def main():
    site, now = Site(), 0
    dispatcher = Dispatcher("TaskLog", "planner", max_speed=SPEED)
    while now < 600 or site.orders:
        site.take_orders(now)
        orders = list(site.orders)
        plan = dispatcher.assign(site.robots, orders, now=now)
        # Only the first task of a free robot is binding. The rest are planned again next time.
        for index, route in enumerate(plan.routes):
            if route and site.robots[index]["free_at"] <= now:
                site.send(index, orders[route[0]], now)
        now += 10
    print(f"{len(site.waits)} orders waited {np.mean(site.waits):.1f} s on average.")
    return site.waits


if __name__ == "__main__":
    main()
