"""How clients move.

A motion model is a `@part` with two kernels, `start(clients, stream)` and `move(clients, stream)`,
which write the clients' position, velocity and presence. Lengths are in the worlds' `Frame`. The
built-in models move on the ground: the first two axes.
"""
