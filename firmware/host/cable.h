// One direction of a USB cable. Each packet takes a time of its own, and none overtakes another.
#pragma once

#include <deque>

#include "wires.h"

class Cable {
 public:
  void send(const uint8_t* data, size_t size, uint64_t now_ms, Wires& wires) {
    if (size == 0) return;
    uint32_t& state = wires.latency_seed;
    state = state * 1664525u + 1013904223u;
    const uint64_t spread = wires.most_latency_us - wires.least_latency_us;
    const uint64_t latency_us = wires.least_latency_us + (spread * state >> 32);
    bytes_.insert(bytes_.end(), data, data + size);
    packets_.push_back({now_ms + (latency_us + 500) / 1000, size});
  }

  // Moves the bytes that have arrived to the end of `port`.
  template <typename Port>
  void deliver(uint64_t now_ms, Port& port) {
    for (; !packets_.empty() && packets_.front().due_ms <= now_ms; packets_.pop_front()) {
      const auto end = bytes_.begin() + packets_.front().size;
      port.insert(port.end(), bytes_.begin(), end);
      bytes_.erase(bytes_.begin(), end);
    }
  }

  size_t size() const { return bytes_.size(); }

  void clear() {
    bytes_.clear();
    packets_.clear();
  }

 private:
  struct Packet {
    uint64_t due_ms;
    size_t size;
  };

  std::deque<uint8_t> bytes_;
  std::deque<Packet> packets_;
};
