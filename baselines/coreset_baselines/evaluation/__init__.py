"""Paired evaluation of policies, with intervals."""
