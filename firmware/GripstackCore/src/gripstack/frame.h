// Frames: 0x00, COBS(type, sequence number, payload, CRC-32), 0x00.
#pragma once

#include <string.h>

#include "messages.h"

namespace gripstack {

constexpr uint8_t kHeaderSize = 2;
constexpr uint8_t kCrcSize = 4;
constexpr uint8_t kMaxBody = kHeaderSize + kMaxPayload + kCrcSize;
constexpr uint8_t kFrameOverhead = kHeaderSize + kCrcSize + 3;  // one byte of COBS and two delimiters
constexpr uint8_t kMaxFrame = kMaxPayload + kFrameOverhead;

// The CRC-32 of zlib. Pass an earlier result as `crc` to continue it.
uint32_t crc32(const uint8_t* data, uint8_t size, uint32_t crc = 0);

// Writes a frame of size + kFrameOverhead bytes to `out`, and returns that length. `size` is at most kMaxPayload.
uint8_t encodeFrame(uint8_t type, uint8_t sequence, const void* payload, uint8_t size, uint8_t* out);

class FrameDecoder {
 public:
  // Takes one byte. True when it completes a sound frame, which can be read until the next call.
  bool feed(uint8_t byte);

  uint8_t type() const { return body_[0]; }
  uint8_t sequence() const { return body_[1]; }
  const uint8_t* payload() const { return body_ + kHeaderSize; }
  uint8_t payloadSize() const { return payload_size_; }
  uint16_t damaged() const { return damaged_; }

  // Copies the frame into `message`, if it is one of those.
  template <typename Message>
  bool read(Message& message) const {
    if (type() != Message::kType || payload_size_ != Message::kSize) return false;
    memcpy(&message, payload(), Message::kSize);
    return true;
  }

 private:
  void append(uint8_t byte);

  uint8_t body_[kMaxBody] = {};
  uint32_t crc_ = 0;  // kept byte by byte, so that no single call is long
  uint16_t damaged_ = 0;
  uint8_t size_ = 0;  // kMaxBody + 1 once the frame is too long
  uint8_t payload_size_ = 0;
  uint8_t block_ = 0;  // bytes left in this COBS block
  bool started_ = false;
};

}  // namespace gripstack
