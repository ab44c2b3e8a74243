"""What is wrong with each board, joint and sensor: for `gripstack doctor` at rest, and for `rig/health` in use."""
