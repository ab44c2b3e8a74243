<?xml version="1.0"?>
<!--
  The arm of the puppet rig, at any size. In "Using Digital Puppetry to Control a Robot Arm" the small arm and the large
  one have the same joints; that is all that is PUBLISHED. Every dimension, mass and limit here is ASSUMED.
  With all joints at zero the upper arm stands upright, the forearm points forward, and the gripper is shut.
-->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>

  <!-- s: the size, 1 for the follower. beyond: degrees added to each limit. The root link lies on the table. -->
  <xacro:macro name="puppet_arm" params="prefix s beyond speed colour">
    <xacro:property name="kg" value="${s * s * s}"/>
    <link name="${prefix}base_link">
      <xacro:mass kg="${3 * kg}" x="${0.14 * s}" y="${0.14 * s}" z="${0.05 * s}" at="0 0 ${0.025 * s}"/>
      <xacro:drum radius="${0.08 * s}" length="${0.05 * s}" along="z" at="0 0 ${0.025 * s}" colour="slate"/>
    </link>

    <xacro:hinge name="waist" parent="${prefix}base_link" child="${prefix}turret" at="0 0 ${0.05 * s}" axis="0 0 1"
                 lower="${-75 - beyond}" upper="${75 + beyond}" effort="${14 * kg}" speed="${speed}"/>
    <link name="${prefix}turret">
      <xacro:mass kg="${0.8 * kg}" x="${0.08 * s}" y="${0.09 * s}" z="${0.1 * s}" at="0 0 ${0.05 * s}"/>
      <xacro:drum radius="${0.06 * s}" length="${0.02 * s}" along="z" at="0 0 ${0.01 * s}" colour="${colour}"/>
      <xacro:box size="${0.06 * s} ${0.08 * s} ${0.08 * s}" at="0 0 ${0.06 * s}" colour="slate" solid="false"/>
      <xacro:drum radius="${0.04 * s}" length="${0.09 * s}" along="y" at="0 0 ${0.1 * s}" colour="slate" solid="true"/>
    </link>

    <xacro:hinge name="shoulder" parent="${prefix}turret" child="${prefix}upper_arm" at="0 0 ${0.1 * s}" axis="0 1 0"
                 lower="${-45 - beyond}" upper="${70 + beyond}" effort="${30 * kg}" speed="${speed}"/>
    <link name="${prefix}upper_arm">
      <xacro:mass kg="${0.55 * kg}" x="${0.04 * s}" y="${0.04 * s}" z="${0.3 * s}" at="0 0 ${0.15 * s}"/>
      <xacro:drum radius="${0.026 * s}" length="${0.1 * s}" along="y" at="0 0 0" colour="aluminium"/>
      <xacro:box size="${0.042 * s} ${0.046 * s} ${0.3 * s}" at="0 0 ${0.15 * s}" colour="${colour}"/>
    </link>

    <xacro:hinge name="elbow" parent="${prefix}upper_arm" child="${prefix}forearm" at="0 0 ${0.3 * s}" axis="0 1 0"
                 lower="${-75 - beyond}" upper="${40 + beyond}" effort="${14 * kg}" speed="${speed}"/>
    <link name="${prefix}forearm">
      <xacro:mass kg="${0.4 * kg}" x="${0.25 * s}" y="${0.04 * s}" z="${0.04 * s}" at="${0.1 * s} 0 0"/>
      <xacro:drum radius="${0.032 * s}" length="${0.07 * s}" along="y" at="0 0 0" colour="slate" solid="true"/>
      <xacro:box size="${0.25 * s} ${0.036 * s} ${0.034 * s}" at="${0.125 * s} 0 0" colour="${colour}"/>
    </link>

    <xacro:hinge name="wrist_pitch" parent="${prefix}forearm" child="${prefix}wrist" at="${0.25 * s} 0 0" axis="0 1 0"
                 lower="${-70 - beyond}" upper="${70 + beyond}" effort="${3 * kg}" speed="${speed}"/>
    <link name="${prefix}wrist">
      <xacro:mass kg="${0.15 * kg}" x="${0.06 * s}" y="${0.05 * s}" z="${0.04 * s}" at="${0.02 * s} 0 0"/>
      <xacro:drum radius="${0.024 * s}" length="${0.056 * s}" along="y" at="0 0 0" colour="slate" solid="true"/>
      <xacro:drum radius="${0.016 * s}" length="${0.05 * s}" along="x" at="${0.025 * s} 0 0" colour="aluminium"/>
    </link>

    <xacro:hinge name="wrist_roll" parent="${prefix}wrist" child="${prefix}palm" at="${0.05 * s} 0 0" axis="1 0 0"
                 lower="${-75 - beyond}" upper="${75 + beyond}" effort="${3 * kg}" speed="${speed}"/>
    <link name="${prefix}palm">
      <xacro:mass kg="${0.14 * kg}" x="${0.06 * s}" y="${0.06 * s}" z="${0.03 * s}" at="${0.02 * s} 0 0"/>
      <xacro:box size="${0.03 * s} ${0.06 * s} ${0.032 * s}" at="${0.015 * s} 0 0" colour="slate"/>
      <xacro:box size="${0.07 * s} ${0.01 * s} ${0.022 * s}" at="${0.065 * s} ${-0.012 * s} 0" colour="${colour}"/>
    </link>

    <xacro:hinge name="gripper" parent="${prefix}palm" child="${prefix}jaw" at="${0.03 * s} ${0.012 * s} 0" axis="0 0 1"
                 lower="${-5 - beyond}" upper="${75 + beyond}" effort="${3 * kg}" speed="${speed}"/>
    <link name="${prefix}jaw">
      <xacro:mass kg="${0.03 * kg}" x="${0.07 * s}" y="${0.01 * s}" z="${0.022 * s}" at="${0.035 * s} 0 0"/>
      <xacro:box size="${0.07 * s} ${0.01 * s} ${0.022 * s}" at="${0.035 * s} 0 0" colour="${colour}"/>
    </link>
  </xacro:macro>
</robot>
