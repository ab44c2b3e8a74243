<?xml version="1.0"?>
<!--
  The pin-array terrain gripper on a linear stage. Its width of 150 mm, depth of 70 mm, height of 165 mm and mass of 522 g
  are PUBLISHED. How that height is shared between pins and body is ASSUMED. The pins' number and pitch are in the rig file.
-->
<robot name="terrain" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <xacro:include filename="stage.xacro"/>
  <xacro:stage height="0.255" stroke="0.13"/>

  <xacro:frame name="pin_tips" parent="tool" at="0 0 -0.165"/>
  <link name="gripper">
    <xacro:mass kg="0.44" x="0.15" y="0.07" z="0.1" at="0 0 -0.055"/>
    <xacro:box size="0.15 0.07 0.065" at="0 0 -0.0325" colour="white" solid="false"/>
    <xacro:box size="0.12 0.06 0.04" at="0 0 -0.085" colour="slate" solid="false"/>
  </link>
  <joint name="gripper_mount" type="fixed">
    <parent link="tool"/>
    <child link="gripper"/>
  </joint>
</robot>
