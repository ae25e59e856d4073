"""What both families stand on: problems, batches of worlds, random streams, settings, layouts."""
