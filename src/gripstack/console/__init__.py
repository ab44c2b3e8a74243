"""The page in a browser: a running rig to watch and steer, or a bag to look through."""
