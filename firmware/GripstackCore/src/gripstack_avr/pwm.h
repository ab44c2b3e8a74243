// 20 kHz PWM in 800 steps, on one output of a 16-bit timer.
#pragma once

#include "pinout.h"

namespace gripstack {

class Pwm {
 public:
  // Takes the pin, and drives it low.
  void begin(uint8_t pin) {
    const PwmOutput output = pwmOutput(pin);
    control_ = output.timer;
    compare_ = word16(kCompareOffset + 2 * output.channel);
    connect_ = _BV(COM1A1) >> (2 * output.channel);
    set(0);
    digitalWrite(pin, LOW);
    pinMode(pin, OUTPUT);
    // Fast PWM up to ICRn, without a prescaler. Another axis may be using the timer's other outputs.
    control_[0] = (control_[0] & ~_BV(WGM10)) | _BV(WGM11);
    control_[1] = _BV(WGM13) | _BV(WGM12) | _BV(CS10);
    *word16(kTopOffset) = kSteps - 1;
  }

  // `duty` runs from 0 to kFullScale. A compare value of 0 still gives a spike, so zero disconnects the timer.
  void set(uint16_t duty) {
    const uint16_t steps = (static_cast<uint32_t>(duty) * kStepsPerPart + 0x8000) >> 16;
    *compare_ = steps ? steps - 1 : 0;
    *control_ = steps ? *control_ | connect_ : *control_ & ~connect_;
  }

 private:
  static constexpr uint16_t kSteps = F_CPU / 20000;
  static constexpr uint16_t kStepsPerPart = (kSteps * 65536UL + kFullScale / 2) / kFullScale;  // times 65536
  // Every 16-bit timer has the same registers in the same order.
  static constexpr uint8_t kTopOffset = 6;
  static constexpr uint8_t kCompareOffset = 8;

  volatile uint16_t* word16(uint8_t offset) const { return reinterpret_cast<volatile uint16_t*>(control_ + offset); }

  volatile uint8_t* control_ = nullptr;
  volatile uint16_t* compare_ = nullptr;
  uint8_t connect_ = 0;
};

}  // namespace gripstack
