"""What both families stand on: compilation, batches, random streams, settings, layouts."""
