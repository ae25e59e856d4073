"""All that touches Stable-Baselines3: its vector environment, its policies and its learning."""
