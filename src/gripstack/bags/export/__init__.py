"""Turns bags into tables and data sets. It needs pyarrow, and no ROS."""
