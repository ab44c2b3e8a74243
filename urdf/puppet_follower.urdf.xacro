<?xml version="1.0"?>
<!-- The large arm of the puppet rig. -->
<robot name="puppet" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="puppet_arm.xacro"/>
  <xacro:puppet_arm prefix="" s="1" beyond="0" speed="2.5" colour="orange"/>
</robot>
