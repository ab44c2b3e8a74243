<?xml version="1.0"?>
<!--
  The JINZU foldable hand on its mobile arm, after "Transformation of foldable robotic hand to scissor-like shape
  for pinching based on human hand movement".

  Each dimension is marked PUBLISHED (in that paper), FITTED (chosen so that the paper's results come out) or
  ASSUMED. All masses, efforts and speeds are ASSUMED. The code knows the robot only through this file, so measure
  yours and correct it here. x is forward, y left and z up; with all joints at zero the hand is a flat palm.
-->
<robot name="jinzu" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <xacro:include filename="jinzu_hand.xacro"/>

  <!-- Base. PUBLISHED: two driven wheels at the rear, two casters in front. ASSUMED: every size. -->
  <xacro:property name="wheel_radius" value="0.0625"/>
  <xacro:property name="track" value="0.36"/>
  <xacro:property name="caster_radius" value="0.025"/>

  <!-- On the floor, midway between the wheels. -->
  <link name="base_link">
    <xacro:mass kg="13" x="0.4" y="0.3" z="0.2" at="0.07 0 0.13"/>
    <xacro:box size="0.5 0.31 0.08" at="0.14 0 0.09" colour="slate"/>
    <xacro:box size="0.07 0.07 0.39" at="0 0 0.325" colour="aluminium"/>
    <xacro:box size="0.06 0.24 0.11" at="-0.075 0 0.185" colour="black" solid="false"/>
    <xacro:box size="0.26 0.24 0.012" at="0.21 0 0.136" colour="aluminium" solid="false"/>
    <xacro:box size="0.07 0.2 0.016" at="0.13 0 0.15" colour="board" solid="false"/>
    <xacro:box size="0.07 0.2 0.016" at="0.21 0 0.15" colour="board" solid="false"/>
    <xacro:box size="0.07 0.2 0.016" at="0.29 0 0.15" colour="board" solid="false"/>
  </link>

  <xacro:macro name="running_gear" params="side sign">
    <link name="${side}_tyre">
      <xacro:mass kg="0.4" x="0.11" y="0.03" z="0.11"/>
      <xacro:drum radius="${wheel_radius}" length="0.034" along="y" at="0 0 0" colour="black"/>
      <xacro:drum radius="0.04" length="0.038" along="y" at="0 0 0" colour="aluminium"/>
      <xacro:box size="0.07 0.041 0.012" at="0 0 0" colour="orange" solid="false"/>
      <!-- A sphere touches the floor at one point, as a crowned tyre does. -->
      <collision><geometry><sphere radius="${wheel_radius}"/></geometry></collision>
    </link>
    <joint name="${side}_wheel" type="continuous">
      <parent link="base_link"/>
      <child link="${side}_tyre"/>
      <origin xyz="0 ${sign * track / 2} ${wheel_radius}"/>
      <axis xyz="0 1 0"/>
      <limit effort="2.5" velocity="6"/>
    </joint>
    <xacro:friction link="${side}_tyre" mu="1.0"/>

    <!-- A caster is a ball that slides easily. -->
    <link name="${side}_caster">
      <xacro:mass kg="0.1" x="0.04" y="0.04" z="0.04"/>
      <xacro:shape at="0 0 0" rpy="0 0 0" colour="black" solid="true"><sphere radius="${caster_radius}"/></xacro:shape>
      <xacro:drum radius="0.03" length="0.025" along="z" at="0 0 0.015" colour="aluminium"/>
    </link>
    <joint name="${side}_caster_mount" type="fixed">
      <parent link="base_link"/>
      <child link="${side}_caster"/>
      <origin xyz="0.35 ${sign * 0.12} ${caster_radius}"/>
    </joint>
    <xacro:friction link="${side}_caster" mu="0.01"/>
  </xacro:macro>
  <xacro:running_gear side="left" sign="1"/>
  <xacro:running_gear side="right" sign="-1"/>

  <!--
    Arm. PUBLISHED: J1 and J2 at the shoulder, J3 and J4 at the elbow, J5 rolls the hand from 0 to 180 degrees.
    ASSUMED: the axes of J1 to J4, their limits, and every length.
  -->
  <xacro:property name="upper_arm" value="0.34"/>
  <xacro:property name="forearm" value="0.19"/>

  <xacro:hinge name="j1" parent="base_link" child="shoulder" at="0 0 0.52" axis="0 0 1"
               lower="-90" upper="90" effort="20" speed="0.7"/>
  <link name="shoulder">
    <xacro:mass kg="0.9" x="0.08" y="0.1" z="0.12" at="0 0 0.06"/>
    <xacro:drum radius="0.05" length="0.03" along="z" at="0 0 0.015" colour="orange"/>
    <xacro:box size="0.06 0.014 0.07" at="0 0.034 0.065" colour="slate" solid="false"/>
    <xacro:box size="0.06 0.014 0.07" at="0 -0.034 0.065" colour="slate" solid="false"/>
    <xacro:drum radius="0.038" length="0.1" along="y" at="0 0 0.1" colour="slate" solid="true"/>
  </link>

  <xacro:hinge name="j2" parent="shoulder" child="upper_arm" at="0 0 0.1" axis="0 1 0"
               lower="-70" upper="55" effort="35" speed="0.7"/>
  <link name="upper_arm">
    <xacro:mass kg="0.7" x="${upper_arm}" y="0.04" z="0.04" at="${upper_arm / 2} 0 0"/>
    <xacro:box size="${upper_arm - 0.09} 0.036 0.036" at="${upper_arm / 2} 0 0" colour="aluminium"/>
    <xacro:box size="${upper_arm} 0.03 0.03" at="${upper_arm / 2} 0 0" colour="aluminium" solid="false"/>
    <xacro:drum radius="0.024" length="0.106" along="y" at="0 0 0" colour="orange"/>
  </link>

  <xacro:hinge name="j3" parent="upper_arm" child="elbow" at="${upper_arm} 0 0" axis="0 1 0"
               lower="-80" upper="80" effort="25" speed="0.7"/>
  <link name="elbow">
    <xacro:mass kg="0.35" x="0.08" y="0.06" z="0.05" at="0.02 0 0"/>
    <xacro:drum radius="0.028" length="0.066" along="y" at="0 0 0" colour="slate" solid="true"/>
    <xacro:drum radius="0.017" length="0.072" along="y" at="0 0 0" colour="orange"/>
    <xacro:box size="0.05 0.03 0.03" at="0.03 0 0" colour="slate" solid="false"/>
  </link>

  <xacro:hinge name="j4" parent="elbow" child="forearm" at="0.06 0 0" axis="0 0 1"
               lower="-70" upper="70" effort="8" speed="0.7"/>
  <link name="forearm">
    <xacro:mass kg="0.4" x="${forearm}" y="0.04" z="0.04" at="${forearm / 2} 0 0"/>
    <xacro:drum radius="0.024" length="0.05" along="z" at="0 0 0" colour="orange"/>
    <xacro:drum radius="0.02" length="${forearm - 0.022}" along="x" at="${forearm / 2 + 0.009} 0 0"
                colour="aluminium" solid="true"/>
  </link>

  <xacro:hinge name="j5" parent="forearm" child="finger_base" at="${forearm} 0 0" axis="1 0 0"
               lower="0" upper="180" effort="8" speed="0.7"/>
  <xacro:jinzu_hand name="finger_base"/>
</robot>
