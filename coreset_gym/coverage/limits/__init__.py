"""The limits on a team beyond its speed and its arena. Each is a part, in a file of its own.

A setting turns one on: `tethers: Annotated[..., Limit("module:Tethers")]`. The part is a NamedTuple
under `@limit`, with a static `new(problem, n_worlds)`. Lengths are in the problem's frame. It
defines whichever of these it needs:

    constrain(self, constraints)   state its edges and sides: see `geometry.constraints`
    start(self, limits, home, stream)   draw an episode's own, clear of the placement `home`
    follow(self, limits, nodes)    take note that the robots have moved
    shows(config)                  static: further fields of a robot's row, and further tables
    observe(self, limits, nodes, robots, observation)   write those; `robots` are the rows
    read(self, observation)        learn from an observation what `start` drew, for a planner

The step, the planners, the reference and the live controller all project through these parts.
"""
