"""`gripstack fit`: the world that explains a robot's recordings."""
