<?xml version="1.0"?>
<!--
  The puppet: the follower at a third of its size. Its limits are its mechanical stops, which the calibration takes as
  known angles: measure yours. Its root is the follower's, so that RViz shows the two side by side.
-->
<robot name="puppet_leader" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="puppet_arm.xacro"/>
  <link name="base_link"/>
  <joint name="puppet_mount" type="fixed">
    <parent link="base_link"/>
    <child link="puppet_base_link"/>
    <origin xyz="0 -0.5 0"/>
  </joint>
  <xacro:puppet_arm prefix="puppet_" s="${1 / 3}" beyond="5" speed="4" colour="board"/>
</robot>
