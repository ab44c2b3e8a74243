<?xml version="1.0"?>
<!--
  A gantry with three lead screws, which carries a gripper on its link `tool`. Include parts.xacro first.
  Everything is ASSUMED. The table's top is z = 0 of base_link, and the tool is at (stage_x, stage_y, height + stage_z).
-->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="slide" params="name parent child at axis lower upper">
    <joint name="${name}" type="prismatic">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at}"/>
      <axis xyz="${axis}"/>
      <limit lower="${lower}" upper="${upper}" effort="120" velocity="0.06"/>
    </joint>
  </xacro:macro>

  <!-- `height`: of the tool above the table with stage_z at 0, its top. The stage goes down by `stroke`. -->
  <xacro:macro name="stage" params="height stroke:=0.1">
    <xacro:property name="rail" value="${height + 0.09}"/>
    <link name="base_link">
      <xacro:mass kg="6" x="0.5" y="0.3" z="0.1"/>
      <xacro:box size="0.44 0.02 0.02" at="0 0.13 ${rail}" colour="aluminium" solid="false"/>
      <xacro:box size="0.02 0.02 ${rail}" at="0.21 0.13 ${rail / 2}" colour="aluminium" solid="false"/>
      <xacro:box size="0.02 0.02 ${rail}" at="-0.21 0.13 ${rail / 2}" colour="aluminium" solid="false"/>
      <xacro:drum radius="0.016" length="0.05" along="x" at="0.245 0.13 ${rail}" colour="black"/>
    </link>
    <xacro:slide name="stage_x" parent="base_link" child="bridge" at="0 0 ${rail}" axis="1 0 0" lower="-0.17" upper="0.17"/>
    <link name="bridge">
      <xacro:mass kg="1.0" x="0.04" y="0.24" z="0.03" at="0 0.03 0"/>
      <xacro:box size="0.016 0.22 0.016" at="-0.024 0.03 0" colour="aluminium" solid="false"/>
      <xacro:box size="0.06 0.03 0.03" at="-0.024 0.13 0" colour="orange" solid="false"/>
    </link>
    <xacro:slide name="stage_y" parent="bridge" child="carriage" at="0 0 0" axis="0 1 0" lower="-0.06" upper="0.06"/>
    <link name="carriage">
      <xacro:mass kg="0.6" x="0.05" y="0.04" z="0.04"/>
      <xacro:box size="0.05 0.034 0.03" at="-0.012 0 0" colour="orange" solid="false"/>
    </link>
    <xacro:slide name="stage_z" parent="carriage" child="tool" at="0 0 -0.09" axis="0 0 1" lower="${-stroke}" upper="0"/>
    <link name="tool">
      <xacro:mass kg="0.3" x="0.02" y="0.02" z="0.2" at="0 0 0.1"/>
      <xacro:box size="0.014 0.014 ${stroke + 0.11}" at="0 0 ${(stroke + 0.11) / 2}" colour="slate" solid="false"/>
    </link>
  </xacro:macro>
</robot>
