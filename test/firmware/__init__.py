"""The firmware core on virtual boards."""
