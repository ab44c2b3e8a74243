#include "frame.h"

namespace gripstack {
namespace {

constexpr uint32_t kResidue = 0x2144DF1CUL;  // the CRC-32 of any bytes followed by their own CRC-32

constexpr uint32_t divide(uint32_t value, uint8_t bits) {
  return bits ? divide((value >> 1) ^ (value & 1 ? 0xEDB88320UL : 0), bits - 1) : value;
}

// A byte's remainder is the XOR of its two nibbles' remainders: 128 bytes of tables in place of 1024.
#define GRIPSTACK_ROW(n, step) divide((n)*step, 8), divide((n + 1) * step, 8), divide((n + 2) * step, 8), divide((n + 3) * step, 8)
#define GRIPSTACK_TABLE(step) {GRIPSTACK_ROW(0, step), GRIPSTACK_ROW(4, step), GRIPSTACK_ROW(8, step), GRIPSTACK_ROW(12, step)}
constexpr uint32_t kLowNibble[16] = GRIPSTACK_TABLE(1);
constexpr uint32_t kHighNibble[16] = GRIPSTACK_TABLE(16);

// The entry whose index is in bits 2 to 5. Byte offsets spare an AVR its 16-bit shifts.
__attribute__((always_inline)) inline uint32_t entry(const uint32_t* table, uint8_t bits) {
  return *reinterpret_cast<const uint32_t*>(reinterpret_cast<const uint8_t*>(table) + (bits & 0x3C));
}

}  // namespace

uint32_t crc32(const uint8_t* data, uint8_t size, uint32_t crc) {
  crc = ~crc;
  while (size--) {
    const uint8_t index = static_cast<uint8_t>(crc) ^ *data++;
    crc = (crc >> 8) ^ entry(kLowNibble, index << 2);
    crc ^= entry(kHighNibble, static_cast<uint8_t>(index >> 2));
  }
  return ~crc;
}

uint8_t encodeFrame(uint8_t type, uint8_t sequence, const void* payload, uint8_t size, uint8_t* out) {
  uint8_t* const body = out + 2;
  body[0] = type;
  body[1] = sequence;
  memcpy(body + kHeaderSize, payload, size);
  const uint32_t crc = crc32(body, kHeaderSize + size);
  memcpy(body + kHeaderSize + size, &crc, kCrcSize);

  // COBS in place: a frame is shorter than one block, so each zero becomes the distance to the next.
  const uint8_t last = size + kFrameOverhead - 1;
  out[0] = out[1] = out[last] = 0;
  uint8_t next = last;
  for (uint8_t i = last - 1; i > 0; --i) {
    if (out[i] == 0) {
      out[i] = next - i;
      next = i;
    }
  }
  return last + 1;
}

void FrameDecoder::append(uint8_t byte) {
  if (size_ >= kMaxBody) {
    size_ = kMaxBody + 1;
    return;
  }
  body_[size_++] = byte;
  crc_ = crc32(&byte, 1, crc_);
}

bool FrameDecoder::feed(uint8_t byte) {
  if (byte != 0) {
    if (block_ > 0) {
      append(byte);
      --block_;
    } else {
      if (started_) append(0);
      started_ = true;
      block_ = byte - 1;
    }
    return false;
  }
  if (!started_) return false;
  const bool sound = block_ == 0 && size_ >= kHeaderSize + kCrcSize && size_ <= kMaxBody && crc_ == kResidue;
  if (sound) {
    payload_size_ = size_ - kHeaderSize - kCrcSize;
  } else {
    ++damaged_;
  }
  crc_ = 0;
  size_ = block_ = 0;
  started_ = false;
  return sound;
}

}  // namespace gripstack
