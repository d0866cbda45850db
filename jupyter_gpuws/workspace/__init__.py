"""Puts the parts together once, for all front ends."""
