"""Vehicle routing, which the planning baselines share. It knows nothing of the simulator."""
