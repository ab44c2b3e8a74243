<?xml version="1.0"?>
<!-- Shapes, inertias and colours that the robot descriptions share. Lengths in metres, masses in kilograms. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="white"><color rgba="0.93 0.93 0.9 1"/></material>
  <material name="orange"><color rgba="0.95 0.5 0.1 1"/></material>
  <material name="aluminium"><color rgba="0.66 0.69 0.73 1"/></material>
  <material name="slate"><color rgba="0.22 0.26 0.32 1"/></material>
  <material name="black"><color rgba="0.07 0.07 0.08 1"/></material>
  <material name="board"><color rgba="0.0 0.45 0.5 1"/></material>

  <!-- The inertia of a solid box. -->
  <xacro:macro name="mass" params="kg x y z at:='0 0 0'">
    <inertial>
      <origin xyz="${at}"/>
      <mass value="${kg}"/>
      <inertia ixx="${kg * (y*y + z*z) / 12}" iyy="${kg * (x*x + z*z) / 12}" izz="${kg * (x*x + y*y) / 12}"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <!-- A shape that is drawn and, if solid, collides. -->
  <xacro:macro name="shape" params="at rpy colour solid *geometry">
    <visual>
      <origin xyz="${at}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
      <material name="${colour}"/>
    </visual>
    <xacro:if value="${solid}">
      <collision>
        <origin xyz="${at}" rpy="${rpy}"/>
        <geometry><xacro:insert_block name="geometry"/></geometry>
      </collision>
    </xacro:if>
  </xacro:macro>

  <xacro:macro name="box" params="size at colour solid:=true">
    <xacro:shape at="${at}" rpy="0 0 0" colour="${colour}" solid="${solid}"><box size="${size}"/></xacro:shape>
  </xacro:macro>

  <xacro:macro name="drum" params="radius length along at colour solid:=false">
    <xacro:shape at="${at}" colour="${colour}" solid="${solid}"
                 rpy="${pi/2 if along == 'y' else 0} ${pi/2 if along == 'x' else 0} 0">
      <cylinder radius="${radius}" length="${length}"/>
    </xacro:shape>
  </xacro:macro>

  <!-- A named place on a link. -->
  <xacro:macro name="frame" params="name parent at rpy:='0 0 0'">
    <link name="${name}"/>
    <joint name="${name}_mount" type="fixed">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${at}" rpy="${rpy}"/>
    </joint>
  </xacro:macro>

  <!-- A revolute joint with its limits in degrees, N m and rad/s. -->
  <xacro:macro name="hinge" params="name parent child at axis lower upper effort speed mimic:=''">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at}"/>
      <axis xyz="${axis}"/>
      <limit lower="${radians(lower)}" upper="${radians(upper)}" effort="${effort}" velocity="${speed}"/>
      <xacro:if value="${mimic != ''}"><mimic joint="${mimic}" multiplier="1" offset="0"/></xacro:if>
    </joint>
  </xacro:macro>

  <!-- Sliding friction, in the form that Gazebo reads. The MuJoCo engine reads it too. -->
  <xacro:macro name="friction" params="link mu">
    <gazebo reference="${link}"><mu1>${mu}</mu1><mu2>${mu}</mu2></gazebo>
  </xacro:macro>
</robot>
