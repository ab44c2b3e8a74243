"""One robot: its rig file, its URDF, and everything that spans its boards."""
