"""Users' functions in the step, whether they are compiled, batched or plain Python.

A function names the `arguments` that it wants, and its result goes into one of the `answers`, which
a kernel checks before it uses it. `calls` joins the two, and `parts` serves a batch of worlds.
"""
