// Counts all four edges of a quadrature encoder's cycle. `update` is meant for an interrupt.
#pragma once

#include <stdint.h>

namespace gripstack {

class Quadrature {
 public:
  void reset(bool a, bool b) { phase_ = phaseOf(a, b); }

  // A leads B when the count rises. Two edges at once have no direction, and count for nothing.
  __attribute__((always_inline)) void update(bool a, bool b) {
    const uint8_t phase = phaseOf(a, b);
    const uint8_t step = (phase - phase_) & 3;
    phase_ = phase;
    if (step == 1) edges_ = edges_ + 1;
    if (step == 3) edges_ = edges_ - 1;
  }

  // The count so far; call it with the interrupt masked. The interrupt keeps only 16 bits, to be quick, so
  // call this at least once in 32,767 edges.
  uint32_t count() {
    count_ += static_cast<int16_t>(edges_ - static_cast<uint16_t>(count_));
    return count_;
  }

 private:
  __attribute__((always_inline)) static uint8_t phaseOf(bool a, bool b) { return (b ? 3 : 0) ^ (a ? 1 : 0); }

  uint32_t count_ = 0;
  volatile uint16_t edges_ = 0;
  uint8_t phase_ = 0;
};

}  // namespace gripstack
