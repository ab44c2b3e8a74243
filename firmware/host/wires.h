// What is connected to a virtual board. The simulator shares this memory; gripstack/sim/bench.py mirrors the layout.
#pragma once

#include <GripstackCore.h>

constexpr int kPins = 70;  // a Mega's
constexpr int kChannels = 1 << gripstack::kSelectLines;

// An MD10C, a DC gear motor and its encoder. The driver brakes between pulses, so the back-EMF is a plain damping,
// which the physics engine applies.
struct MotorWires {
  const double* position;  // rad; null where there is no motor
  double* torque;          // N m
  double counts_per_rad;   // negative: the leads are swapped; zero: the encoder is loose
  double stall_torque;     // negative: the leads are swapped
  double prop_stiffness;   // N m/rad; whoever homes the robot holds each joint until its motor first takes over
  double duty;             // out: -1 to 1
  uint8_t pwm_pin, direction_pin, encoder_a_pin, encoder_b_pin;
};

struct Wires {
  MotorWires motors[gripstack::kMaxAxes];
  double clock_rate;   // the board's microseconds in a true one
  uint32_t clock_us;   // its clock when it next starts
  uint32_t echo_us;    // the pulse with which the ranger answers a trigger; zero: it does not
  uint32_t pings;      // out: triggers so far
  uint32_t least_latency_us, most_latency_us;  // of each packet on the cable, either way
  uint32_t latency_seed;                       // the state of the random numbers that choose between them
  uint16_t analog[kPins][kChannels];
  uint16_t pulse_us[kPins];  // out: a servo's pulses; zero: none
  uint8_t high[kPins];       // out: digital outputs
  uint8_t multiplexed[kPins];
  uint8_t grounded[kPins];  // a closed switch
  uint8_t select_pins[gripstack::kSelectLines];
  uint8_t trigger_pin, echo_pin;
  uint8_t echo_stuck;  // the ranger holds its Echo high. 1: until that is pulled low; 2: for good
  gripstack::Memory memory;  // the EEPROM
  void (*on_edge)(uint8_t pin, bool high);  // if not null, it is called when a digital output changes
};
