#include "axis.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "compare.h"

namespace gripstack {
namespace {

constexpr float kSpeedFilter = 0.125f;  // per ms
constexpr float kPushing = 0.1f;  // the proportional duty from which the shaft counts as behind
constexpr float kRelax = 0.002f;  // per ms; see `control`
constexpr float kCoolEnough = 0.8f;  // of the heat at which the torque was cut back
constexpr float kPerPart = 1.0f / kFullScale;
constexpr float kBrakingMs = 60;  // how far ahead an open-loop move looks for a limit
constexpr uint16_t kSettleMs = 100;
constexpr uint16_t kProofMs = 40;  // see `proveEncoder`
constexpr uint16_t kPressingMs = 60;
constexpr uint16_t kParkMs = 300;  // a wheel that has rested this long is switched off
constexpr uint8_t kGivesPerTurn = 32;  // a squeeze may be pushed back by this part of a turn, or by the leash

__attribute__((always_inline)) inline float clamp(float value, float low, float high) {
  return below(value, low) ? low : above(value, high) ? high : value;
}
__attribute__((always_inline)) inline float clamp(float value, float size) {
  return !above(fabsf(value), size) ? value : below(value, 0) ? -size : size;
}
bool within(float value, float low, float high) { return value >= low && value <= high; }  // false for NaN
int32_t add(int32_t a, int32_t b) { return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b)); }
void age(uint16_t& ms, bool restart) { ms = restart ? 0 : ms + (ms < 0xFFFF); }

}  // namespace

bool Axis::valid(const AxisConfig& c) {
  return c.min_count <= c.max_count && c.leash > 0 && c.leash < 500000L && c.stall_ms > kPressingMs &&
         c.stall_ms <= 10000 && within(c.max_speed, 0, 1e4f) && within(c.jog_speed, 0, c.max_speed) &&
         within(c.max_acceleration, 0, 1e4f) && within(c.kv, 1e-6f, 1e4f) && within(c.kp, 0, 1e4f) &&
         within(c.ki, 0, 1e4f) && within(c.kd, 0, 1e6f) && within(c.peak_torque, 0, 1) &&
         within(c.hold_torque, 0, c.peak_torque) && within(c.heat_rate, 0, 1);
}

bool Axis::keepsWiring(const AxisConfig& config) const {
  return memcmp(&config, &config_, offsetof(AxisConfig, counts_per_turn)) == 0;
}

void Axis::retune(const AxisConfig& config) {
  if (config.counts_per_turn != config_.counts_per_turn) unhome();
  config_ = config;
  leash_ = config.leash;
  max_heat_ = config.hold_torque * config.hold_torque;
}

void Axis::reset(const AxisConfig& config, uint32_t edges) {
  *this = Axis();
  retune(config);
  edges_ = edges;
  still_ms_ = 0xFFFF;
  if (continuous()) state_ = AxisState::kHomed;
}

float Axis::offsetTo(int32_t count) const {
  return static_cast<int32_t>(static_cast<uint32_t>(count) - static_cast<uint32_t>(count_));
}

void Axis::command(const Setpoint& setpoint) {
  if (setpoint.mode == Mode::kPosition && !homed()) return;
  if (setpoint.mode < Mode::kPosition || setpoint.mode > Mode::kDuty) return;
  const bool was_squeezing = squeezing();
  effort_ = setpoint.effort;
  cap_ = effort_ * kPerPart;
  if (was_squeezing && !squeezing()) stall_.reset();
  if (mode_ != Mode::kDuty) off_after_duty_ = mode_ == kOff;
  mode_ = setpoint.mode;
  left_ms_ = kWatchdogMs;
  if (mode_ == Mode::kPosition) {
    target_ = setpoint.value;
    if (limited() && target_ < config_.min_count) target_ = config_.min_count;
    if (limited() && target_ > config_.max_count) target_ = config_.max_count;
    left_ms_ = setpoint.duration_ms ? setpoint.duration_ms : 1;
    goal_ = clamp(fabsf(offsetTo(target_) - lead_) / left_ms_, 0, config_.max_speed);
  } else if (mode_ == Mode::kSpeed) {
    goal_ = clamp(setpoint.value * 0.001f, homed() ? config_.max_speed : config_.jog_speed);
  } else {
    goal_ = clamp(setpoint.value * kPerPart, config_.hold_torque);
  }
}

void Axis::home(int32_t count) {
  if (homed()) return;
  count_ = count;
  state_ |= AxisState::kHomed;
  lead_ = 0;
  if (saturated_) integral_ = 0;  // it was pressing on a hard stop
  energise();
}

void Axis::unhome() {
  if (continuous()) return;
  state_ &= ~AxisState::kHomed;
  hold();
}

void Axis::hold() {
  if (mode_ == Mode::kDuty && off_after_duty_) switchOff();
  if (mode_ != kOff) energise();
}

void Axis::energise() {
  mode_ = Mode::kPosition;
  target_ = add(count_, lroundf(lead_));
  goal_ = reference_speed_ = 0;
  left_ms_ = 0;
}

void Axis::switchOff() {
  mode_ = kOff;
  lead_ = reference_speed_ = integral_ = 0;
}

int16_t Axis::step(uint32_t edges) {
  int16_t moved = static_cast<int16_t>(edges - edges_);
  if (config_.options & AxisOption::kReverseEncoder) moved = -moved;
  edges_ = edges;
  count_ = add(count_, moved);
  const float movement = moved;
  speed_ += (movement - speed_) * kSpeedFilter;
  // To and fro over one edge is no travel: an encoder with one loose wire shows that at any speed.
  age(still_ms_, moved > (rising_ ? 0 : 1) || moved < (rising_ ? -1 : 0));
  if (moved) rising_ = moved > 0;
  if (still_ms_ == kSettleMs) speed_ = 0;

  if (left_ms_ && --left_ms_ == 0 && mode_ != Mode::kPosition) hold();
  float duty = 0;
  saturated_ = pushing_ = 0;
  if (mode_ == Mode::kDuty) {
    duty = openLoop();
  } else if (mode_ != kOff) {
    lead_ -= movement;
    advanceReference();
    duty = control();
  }
  torque_ = duty - config_.kv * speed_;
  watch(moved);
  if (mode_ == kOff) return 0;
  const int16_t parts = static_cast<int16_t>(duty * kFullScale);
  return config_.options & AxisOption::kReverseMotor ? -parts : parts;
}

void Axis::advanceReference() {
  if (mode_ == Mode::kPosition) {
    // Once the target is overdue, a shaft that was pushed away comes back slowly.
    if (left_ms_ == 0 && below(goal_, config_.jog_speed)) goal_ = config_.jog_speed;
    reference_speed_ = clamp(offsetTo(target_) - lead_, goal_);
  } else {
    reference_speed_ += clamp(goal_ - reference_speed_, config_.max_acceleration);
    if (limited()) {
      const bool rising = above(reference_speed_, 0);
      const float room = offsetTo(rising ? config_.max_count : config_.min_count) - lead_;
      reference_speed_ = rising ? clamp(room, 0, reference_speed_) : clamp(room, reference_speed_, 0);
    }
  }
  lead_ = clamp(lead_ + reference_speed_, leash_);
  age(rest_ms_, above(fabsf(reference_speed_), 1e-3f));
}

float Axis::control() {
  if (continuous() && rest_ms_ > kParkMs) {
    target_ = count_;
    return lead_ = integral_ = 0;
  }
  const float proportional = config_.kp * lead_;
  const float wanted = config_.kv * reference_speed_ + proportional + integral_ + config_.kd * (reference_speed_ - speed_);

  // A DC motor's torque is its duty less its back-EMF. Zero duty only brakes, so it is always allowed.
  float limit = state_ & AxisState::kHot ? config_.hold_torque : config_.peak_torque;
  if (below(cap_, limit)) limit = cap_;
  const float back_emf = config_.kv * clamp(speed_, config_.max_speed);
  const float high = clamp(back_emf + limit, 0, 1);
  const float low = clamp(back_emf - limit, -1, 0);
  saturated_ = above(wanted, high) ? 1 : below(wanted, low) ? -1 : 0;
  pushing_ = above(proportional, kPushing) ? 1 : below(proportional, -kPushing) ? -1 : 0;
  // A shaft that runs ahead of a moving reference, as a load does downhill, is not blocked while there is torque to spare.
  if (pushing_ && !saturated_ && (pushing_ > 0 ? below(reference_speed_, 0) : above(reference_speed_, 0))) pushing_ = 0;
  if (probing_ && pushing_) {
    saturated_ = 0;
    return pushing_ > 0 ? low : high;
  }
  const float duty = saturated_ > 0 ? high : saturated_ < 0 ? low : wanted;

  if (still_ms_ > kSettleMs && stall_.blockedMs() < kPressingMs) {
    // Let go until the encoder shows a slip. One that has come loose never does, and its motor ends up off.
    // So the torque builds up against a still encoder only while the stall guard is counting.
    integral_ -= duty * kRelax;
  } else if (saturated_ == 0 || (saturated_ > 0) != above(lead_, 0)) {
    integral_ += config_.ki * lead_;
  }
  return duty;
}

float Axis::openLoop() {
  lead_ = 0;
  if (!limited()) return goal_;
  const float room = offsetTo(goal_ > 0 ? config_.max_count : config_.min_count) - speed_ * kBrakingMs;
  if (goal_ > 0 ? room > 0 : room < 0) return goal_;
  hold();
  return 0;
}

void Axis::watch(int16_t moved) {
  heat_ += (torque_ * torque_ - heat_) * config_.heat_rate;
  if (above(heat_, max_heat_)) {
    state_ |= AxisState::kHot;
  } else if ((state_ & AxisState::kHot) && heat_ < kCoolEnough * max_heat_) {
    state_ &= ~AxisState::kHot;
  }

  // Wired backwards, the shaft settles at half the free speed of the torque limit. A lower cap does not lower the
  // threshold, since an object springs back against a gentle squeeze: `creepsBackwards` covers those.
  const auto fast = [this] { return config_.hold_torque / config_.kv * (0.25f * RunawayGuard::kWindowMs); };
  const auto rebound = [this](bool advanced) -> int32_t {
    return (advanced || proven_) && squeezing() ? 2 * config_.leash : 0;
  };
  if (runaway_.step(saturated_, moved, fast, rebound) || (moved && creepsBackwards())) {
    // A load that is too much for a low cap looks the same, and must not fall. So first hold with all that is bearable.
    if (limited() && cap_ + 2 * kPerPart < config_.hold_torque) {
      cap_ = config_.hold_torque;
      proven_ = 0;
      runaway_ = RunawayGuard();
      return stall();
    }
    fail(AxisState::kRunaway);
    state_ &= continuous() ? 0xFF : ~AxisState::kHomed;
    return switchOff();
  }

  stall_.step(pushing_, probing_ ? 0 : moved, config_.leash / 16);
  proveEncoder(moved);
  if (stall_.blockedMs() >= config_.stall_ms && !(proven_ && squeezing())) stall();
}

void Axis::stall() {
  fail(AxisState::kStalled);
  lead_ = integral_ = 0;
  energise();
}

// An encoder that came loose on the way looks like an object. So a squeeze that is blocked backs off until the encoder
// counts, which takes two edges. The proof holds for one push at one place: the way back must not call for another.
void Axis::proveEncoder(int16_t moved) {
  const uint16_t blocked_ms = stall_.blockedMs();
  if (probing_) {
    if (still_ms_ == 0 && moved * pushing_ < 0) proven_ = pushing_;
    probing_ = pushing_ && !proven_ && squeezing();
  } else if (proven_) {
    if (proven_ == pushing_ && (blocked_ms || !above(advance(), leash_ / 4))) return;
    proven_ = 0;
    stall_.reset();
  } else if (blocked_ms >= kProofMs && squeezing()) {
    probing_ = (saturated_ && still_ms_ >= kProofMs) || blocked_ms >= config_.stall_ms / 2;
    blocked_at_ = count_;
  }
}

// The counts that a squeeze has gained since it was blocked.
float Axis::advance() const { return pushing_ > 0 ? -offsetTo(blocked_at_) : offsetTo(blocked_at_); }

// Wired backwards, a squeeze seems to gain while it backs off, and to give way while it pushes. With a torque cap that
// barely beats the friction, that is too slow for RunawayGuard.
bool Axis::creepsBackwards() const {
  if (probing_) return above(advance(), leash_ / 16 + 1);
  if (!proven_ || proven_ != pushing_) return false;
  const float given = -advance();
  return above(given, leash_) && above(given, config_.counts_per_turn / kGivesPerTurn);
}

void Axis::fail(uint8_t fault) {
  state_ |= fault;
  new_fault_ = true;
  probing_ = false;
  stall_.reset();
}

bool Axis::takeFault() {
  const bool found = new_fault_;
  new_fault_ = false;
  return found;
}

void Axis::describe(MotorSample& sample) const {
  const bool pressing = squeezing() && proven_ && stall_.blockedMs() >= kPressingMs;
  sample.state = state_ | (pressing ? AxisState::kPressing : 0);
  sample.count = count_;
  sample.effort = effort_;
  sample.lead = lroundf(lead_);
  sample.speed = speed_;
  sample.torque = static_cast<int16_t>(clamp(torque_, 3) * kFullScale);
}

}  // namespace gripstack
