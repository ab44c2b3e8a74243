// Compares floats by their bits. On an AVR that takes a few cycles, where `<` is a library call of about 60.
// The results are those of `<`, except for NaN.
#pragma once

#include <stdint.h>
#include <string.h>

namespace gripstack {

// An integer that sorts as the float does.
__attribute__((always_inline)) inline int32_t rank(float value) {
  int32_t bits;
  memcpy(&bits, &value, sizeof(bits));
  return bits < 0 ? -(bits & 0x7FFFFFFFL) : bits;
}

__attribute__((always_inline)) inline bool below(float a, float b) { return rank(a) < rank(b); }
__attribute__((always_inline)) inline bool above(float a, float b) { return below(b, a); }

}  // namespace gripstack
