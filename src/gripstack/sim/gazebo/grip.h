// The friction of a sponge pad in a squeeze, which DART alone does not give.
//
// DART's solver bounds friction by the normal forces that it would find if there were no friction. A light object
// between two slanted pads would then shoot out, and feel almost no normal force; so it has almost no friction, and
// does shoot out. The cure is to start each step from the last one's answer: the friction found so far is applied as
// a force, and DART adds the correction. DART is given a small share of the coefficient and the carried force is held
// to the rest, so that under a steady load they stay inside the friction cone.
//
// DART also has no torsional friction, and often puts a whole load on one point. So a twist winds up a stiff spring,
// which slips as a small patch would.
#pragma once

#include <algorithm>
#include <cmath>
#include <gz/math/Quaternion.hh>
#include <gz/math/Vector3.hh>
#include <optional>
#include <vector>

// One point of contact. The normal points into the link, and the force acts on it.
struct Touch {
  gz::math::Vector3d point, normal, force;
  double load() const { return force.Dot(normal); }
};

// The friction on a pad from one other body, in the world's frame: a force at `centre`, and a torque about the normal.
class Grip {
 public:
  gz::math::Vector3d centre, force, torque;

  // Adds the last step's corrections, and keeps what its touches can bear. `inertia` is the lighter body's least.
  void update(const std::vector<Touch>& touches, double friction, const gz::math::Quaterniond& pad,
              const gz::math::Quaterniond& other, double inertia) {
    gz::math::Vector3d normal;
    double load = 0, leverage = 0;
    centre = gz::math::Vector3d::Zero;
    for (const Touch& touch : touches) {
      load += touch.load();
      normal += touch.normal * touch.load();
      centre += touch.point * touch.load();
    }
    normal.Normalize();
    centre /= load;
    for (const Touch& touch : touches) {
      const gz::math::Vector3d arm = touch.point - centre, rub = touch.force - touch.normal * touch.load();
      force += rub;
      twist_ += normal.Dot(arm.Cross(rub));
      leverage += std::max(arm.Length(), kPatch) * touch.load();
    }
    force -= normal * normal.Dot(force);

    const gz::math::Quaterniond relative = pad.Inverse() * other;
    const gz::math::Quaterniond turn = relative * last_.value_or(relative).Inverse();
    const double angle = 2 * turn.W() * normal.Dot(pad * gz::math::Vector3d(turn.X(), turn.Y(), turn.Z()));
    last_ = relative;
    twist_ += inertia * kStiffness * angle;
    const double twist = twist_ + inertia * kDamping * angle;

    recent_load_ = std::max(load, recent_load_);
    const double needed = std::hypot(force.Length(), twist * load / leverage);
    const double kept = std::min(1.0, friction * recent_load_ / (needed + 1e-12));
    force *= kept;
    twist_ *= kept;
    torque = normal * twist * kept;
  }

  // Call once in each step, touching or not. False when the contact is over.
  bool fade() { return (recent_load_ *= kFade) > 1e-3; }

 private:
  // Rigid contacts drop out for a step or two, which a sponge's would not. So a load is forgotten over about 10 steps.
  static constexpr double kFade = 0.9;
  static constexpr double kPatch = 0.014;  // m; at a friction of 0.7, the torsional friction that MuJoCo is given
  static constexpr double kStiffness = 5e4, kDamping = 2e5;  // 1/s², per radian in all and per radian in one step

  double twist_ = 0, recent_load_ = 0;
  std::optional<gz::math::Quaterniond> last_;
};
