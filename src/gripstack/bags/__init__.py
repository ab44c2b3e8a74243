"""rosbag2 files: writing, reading, and deciding a recorded run again. Nothing here needs ROS."""
