"""Teleoperation, after "Using Digital Puppetry to Control a Robot Arm": the mirror, and teach and repeat."""
