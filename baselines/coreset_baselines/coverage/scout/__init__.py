"""The baseline `scout`. A robot updates its `belief` from its view, and picks a goal from that."""
