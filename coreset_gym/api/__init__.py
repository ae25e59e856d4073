"""Gymnasium and PettingZoo adapters over `Worlds`. No rule of either family lives here."""
