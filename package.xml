<?xml version="1.0"?>
<package format="3">
  <name>gripstack</name>
  <version>0.1.0</version>
  <description>A ROS 2 control stack for robots made of Arduino boards and unusual grippers</description>
  <maintainer email="gripstack@example.org">The gripstack contributors</maintainer>
  <license>MIT</license>

  <exec_depend>rclpy</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
