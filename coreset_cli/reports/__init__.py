"""Tables, plots, animations and the page."""
