// A board that drives one or two motors.
#pragma once

#include "axis.h"
#include "board.h"

namespace gripstack {

class MotorBoard final : public Board {
 public:
  MotorBoard(System& system, MotorPins& pins) : Board(system, Kind::kMotor), pins_(pins) {}

 private:
  bool configure(const uint8_t* data, uint8_t size) override;
  void handle(const FrameDecoder& frame) override;
  void tick() override;
  uint8_t samplesPerPeriod() const override { return axis_count_; }
  bool sendSample(uint8_t index) override;
  void onHalt() override;
  void onResume() override;

  MotorPins& pins_;
  Axis axes_[kMaxAxes];
  uint8_t axis_count_ = 0;
};

}  // namespace gripstack
