"""Simulated hardware: the real firmware core, device models and a physics engine."""
