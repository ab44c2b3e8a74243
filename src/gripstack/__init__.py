"""A ROS 2 control stack for robots made of Arduino boards and unusual grippers."""
