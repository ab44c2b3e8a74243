// A Leonardo's USB serial port. Nothing here waits.
#pragma once

#include <Arduino.h>
#include <util/atomic.h>

namespace gripstack {
namespace port {

inline void begin() {}

inline int16_t read() { return USB_Recv(CDC_RX); }

// Serial.write waits up to 250 ms for a free buffer. It needs a second one if it fills the first, or if the USB
// interrupt sends off a part-filled one after this check. So offer only an empty buffer, less one byte.
inline uint8_t writable() { return Serial.availableForWrite() == USB_EP_SIZE ? USB_EP_SIZE - 1 : 0; }

inline void write(const uint8_t* data, uint8_t size) {
  Serial.write(data, size);
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { Serial.flush(); }  // hands the packet over now, not at the next USB frame
}

// The Arduino core answers a port that is closed at 1200 baud by waiting for the watchdog.
inline bool uploadRequested() { return !Serial.dtr() && Serial.baud() == 1200; }

}  // namespace port
}  // namespace gripstack
