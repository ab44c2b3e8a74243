"""Gazebo Harmonic as the physics behind the virtual boards."""
