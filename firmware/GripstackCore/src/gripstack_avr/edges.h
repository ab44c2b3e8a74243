// Interrupts on both edges of a pin that is chosen at run time. attachInterrupt is too slow for an encoder, and
// does not know the pin-change interrupts.
#pragma once

#include "pinout.h"

namespace gripstack {

// A pin's edges come from a source: 0 to 7 are INT0 to INT7, and the pin-change groups follow.
constexpr uint8_t kFirstChangeSource = 8;
constexpr uint8_t kEdgeSources = kFirstChangeSource + 3;

// kNone if the pin has no interrupt.
inline uint8_t edgeSource(uint8_t pin) {
  if (!usable(pin)) return kNone;
  if (externalInterrupt(pin) != kNone) return externalInterrupt(pin);
  return digitalPinToPCICR(pin) ? kFirstChangeSource + digitalPinToPCICRbit(pin) : kNone;
}

inline void setBits(volatile uint8_t& reg, uint8_t mask, bool on) { reg = on ? reg | mask : reg & ~mask; }

// Starting may run the handler once without an edge, so handlers go by the pin's level.
inline void watchEdges(uint8_t pin, bool on) {
  const uint8_t source = edgeSource(pin);
  if (source >= kFirstChangeSource) {
    setBits(*digitalPinToPCMSK(pin), _BV(digitalPinToPCMSKbit(pin)), on);
    PCICR |= _BV(source - kFirstChangeSource);
  } else {
    (&EICRA)[source / 4] |= 1 << (source % 4 * 2);  // any edge; EICRB follows EICRA
    setBits(EIMSK, _BV(source), on);
  }
}

// An input that an interrupt handler reads straight from its port.
class FastInput {
 public:
  void select(uint8_t pin) {
    port_ = portInputRegister(digitalPinToPort(pin));
    mask_ = digitalPinToBitMask(pin);
  }

  __attribute__((always_inline)) bool high() const { return *port_ & mask_; }

 private:
  volatile uint8_t* port_ = nullptr;
  uint8_t mask_ = 0;
};

}  // namespace gripstack
