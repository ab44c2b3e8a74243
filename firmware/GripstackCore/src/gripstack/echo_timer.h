// Times one echo pulse from an interrupt, so that nothing waits for it.
#pragma once

#include <stdint.h>

namespace gripstack {

class EchoTimer {
 public:
  enum Phase : uint8_t { kArmed, kHigh, kDone };

  void arm() { phase_ = kArmed; }

  void edge(bool high, uint32_t now_us) {
    if (high && phase_ == kArmed) {
      rose_us_ = now_us;
      phase_ = kHigh;
    } else if (!high && phase_ == kHigh) {
      fell_us_ = now_us;
      phase_ = kDone;
    }
  }

  Phase phase() const { return phase_; }

  // Only in kDone: the interrupt then leaves both times alone.
  uint32_t width() const { return fell_us_ - rose_us_; }
  uint32_t middle() const { return rose_us_ + width() / 2; }

 private:
  volatile uint32_t rose_us_ = 0;
  volatile uint32_t fell_us_ = 0;
  volatile Phase phase_ = kDone;
};

}  // namespace gripstack
