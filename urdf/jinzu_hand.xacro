<?xml version="1.0"?>
<!--
  JINZU's finger base and fingers. jinzu.urdf.xacro explains PUBLISHED, FITTED and ASSUMED.
  A touch sensor's frame has its z axis pointing out of the surface that it feels.
-->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="b_f" value="0.164"/>  <!-- PUBLISHED: finger length, along the hinges (also given as 0.150) -->
  <xacro:property name="x_u" value="0.025"/>  <!-- FITTED: centre line to each scissor axis -->
  <xacro:property name="t" value="0.001"/>    <!-- FITTED: the pinch pad lies this far behind its axis -->
  <xacro:property name="y_u" value="0.010"/>  <!-- ASSUMED: the ranger is this far ahead of the axes -->
  <xacro:property name="ranger_height" value="0.030"/>  <!-- ASSUMED: above the hinges, on the wrist's axis -->
  <xacro:property name="link_width" value="0.110"/>     <!-- ASSUMED: from hinge to hinge -->
  <xacro:property name="gap" value="0.010"/>            <!-- ASSUMED: a plate stops this short of each hinge -->
  <xacro:property name="u_thickness" value="0.020"/>    <!-- ASSUMED -->
  <xacro:property name="f_thickness" value="0.010"/>    <!-- ASSUMED -->
  <xacro:property name="f_hinge_depth" value="0.0165"/> <!-- ASSUMED: lets the F-link fold flat behind the U-link -->
  <xacro:property name="plate" value="${link_width - 2 * gap}"/>
  <xacro:property name="f_front" value="${f_hinge_depth - t}"/>
  <xacro:property name="f_back" value="${f_front - f_thickness}"/>

  <!-- PUBLISHED: four FSR406 on each face of an F-link. ASSUMED: one in each quarter. -->
  <xacro:macro name="fsr_face" params="side sign face z roll">
    <xacro:frame name="${side}_${face}_1" parent="${side}_f_link" rpy="${roll} 0 0"
                 at="${b_f / 4} ${sign * (gap + plate / 4)} ${z}"/>
    <xacro:frame name="${side}_${face}_2" parent="${side}_f_link" rpy="${roll} 0 0"
                 at="${b_f * 3 / 4} ${sign * (gap + plate / 4)} ${z}"/>
    <xacro:frame name="${side}_${face}_3" parent="${side}_f_link" rpy="${roll} 0 0"
                 at="${b_f / 4} ${sign * (gap + plate * 3 / 4)} ${z}"/>
    <xacro:frame name="${side}_${face}_4" parent="${side}_f_link" rpy="${roll} 0 0"
                 at="${b_f * 3 / 4} ${sign * (gap + plate * 3 / 4)} ${z}"/>
  </xacro:macro>

  <!-- PUBLISHED: the joints' limits. -->
  <xacro:macro name="finger" params="base side sign scissor mimic u_joint f_joint">
    <xacro:hinge name="${scissor}" parent="${base}" child="${side}_knuckle" mimic="${mimic}"
                 at="0.06 ${sign * x_u} ${-ranger_height}" axis="0 0 ${sign}"
                 lower="-10" upper="50" effort="8" speed="0.7"/>
    <link name="${side}_knuckle">
      <xacro:mass kg="0.05" x="0.03" y="0.02" z="0.02"/>
      <xacro:drum radius="0.006" length="0.016" along="z" at="-0.004 0 0" colour="aluminium"/>
    </link>

    <xacro:hinge name="${u_joint}" parent="${side}_knuckle" child="${side}_u_link" at="0 0 0" axis="${sign} 0 0"
                 lower="-90" upper="90" effort="4" speed="2"/>
    <link name="${side}_u_link">
      <xacro:mass kg="0.38" x="${b_f}" y="${plate}" z="${u_thickness}"
                  at="${b_f / 2} ${sign * link_width / 2} ${-t - u_thickness / 2}"/>
      <xacro:box size="${b_f} ${plate} ${u_thickness}" colour="white"
                 at="${b_f / 2} ${sign * link_width / 2} ${-t - u_thickness / 2}"/>
      <xacro:box size="0.03 ${gap + 0.002} 0.006" at="0.015 ${sign * gap / 2} -0.004" colour="aluminium" solid="false"/>
      <xacro:box size="${b_f - 0.04} ${gap} 0.004" colour="aluminium" solid="false"
                 at="${b_f / 2} ${sign * (link_width - gap / 2)} ${-f_hinge_depth}"/>
    </link>
    <!-- PUBLISHED: the pad rides on posts, which press two A201s and a microswitch. ASSUMED: where they are. -->
    <xacro:frame name="${side}_pad" parent="${side}_u_link" at="${b_f / 2} ${sign * link_width / 2} ${-t}"/>
    <xacro:frame name="${side}_post_1" parent="${side}_pad" at="${-b_f * 0.4} 0 0"/>
    <xacro:frame name="${side}_post_2" parent="${side}_pad" at="${b_f * 0.4} 0 0"/>
    <xacro:frame name="${side}_tip" parent="${side}_pad" at="${b_f / 2} 0 0"/>

    <xacro:hinge name="${f_joint}" parent="${side}_u_link" child="${side}_f_link" axis="${sign} 0 0"
                 at="0 ${sign * link_width} ${-f_hinge_depth}" lower="-180" upper="60" effort="4" speed="2"/>
    <link name="${side}_f_link">
      <xacro:mass kg="0.11" x="${b_f}" y="${plate}" z="${f_thickness}"
                  at="${b_f / 2} ${sign * link_width / 2} ${f_front - f_thickness / 2}"/>
      <xacro:box size="${b_f} ${plate} ${f_thickness}" colour="orange"
                 at="${b_f / 2} ${sign * link_width / 2} ${f_front - f_thickness / 2}"/>
      <xacro:drum radius="0.004" length="${b_f - 0.02}" along="x" at="${b_f / 2} 0 0" colour="slate"/>
      <xacro:box size="${b_f - 0.04} ${gap + 0.002} 0.005" at="${b_f / 2} ${sign * gap / 2} ${f_back + 0.0005}"
                 colour="slate" solid="false"/>
    </link>
    <xacro:fsr_face side="${side}" sign="${sign}" face="front" z="${f_front}" roll="0"/>
    <xacro:fsr_face side="${side}" sign="${sign}" face="back" z="${f_back}" roll="${pi}"/>
    <!-- PUBLISHED: a microswitch for raking and one for scooping. ASSUMED: on the F-link's front and outer edges. -->
    <xacro:frame name="${side}_rake" parent="${side}_f_link" rpy="0 ${pi / 2} 0"
                 at="${b_f} ${sign * link_width / 2} ${f_front - f_thickness / 2}"/>
    <xacro:frame name="${side}_scoop" parent="${side}_f_link" rpy="${-sign * pi / 2} 0 0"
                 at="${b_f / 2} ${sign * (gap + plate)} ${f_front - f_thickness / 2}"/>
  </xacro:macro>

  <xacro:macro name="jinzu_hand" params="name">
    <link name="${name}">
      <xacro:mass kg="0.35" x="0.056" y="0.044" z="0.06" at="0.028 0 -0.01"/>
      <xacro:box size="0.052 0.044 0.06" at="0.028 0 -0.01" colour="slate"/>
      <xacro:box size="0.003 0.036 0.02" at="0.056 0 0" colour="board" solid="false"/>
      <xacro:drum radius="0.0075" length="0.012" along="x" at="${0.054 + y_u} 0.009 0" colour="aluminium"/>
      <xacro:drum radius="0.0075" length="0.012" along="x" at="${0.054 + y_u} -0.009 0" colour="aluminium"/>
    </link>
    <!-- Midway between the scissor axes, level with the hinges. -->
    <xacro:frame name="hand" parent="${name}" at="0.06 0 ${-ranger_height}"/>
    <xacro:frame name="ranger" parent="hand" at="${y_u} 0 ${ranger_height}"/>

    <!-- PUBLISHED: one motor turns both scissor joints. -->
    <xacro:finger base="${name}" side="left" sign="1" scissor="j6" mimic="" u_joint="j7" f_joint="j8"/>
    <xacro:finger base="${name}" side="right" sign="-1" scissor="j6_mirror" mimic="j6" u_joint="j9" f_joint="j10"/>
  </xacro:macro>
</robot>
