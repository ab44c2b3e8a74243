<?xml version="1.0"?>
<robot name="vacuum" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="vacuum_hand.xacro"/>
  <xacro:vacuum_rig pins="12"/>
</robot>
