// A Gazebo server that takes one step for each request on its standard input, which is a socket. It ends when that
// socket closes, so it cannot outlive its parent.
//
//   server WORLD.sdf JOINT_COUNT (JOINT START_POSITION)... (MODEL LINK FRICTIONS)...
//
// FRICTIONS is one word. It lists the part of a pad's coefficient that grip.h supplies: against the first link, against
// the second and so on, and last against all else. It is empty for a link whose contacts nobody feels.
//
// All numbers are doubles. server.py is the other end.
//   request: whether a survey is wanted, and each joint's torque
//   reply:   how many numbers follow; each joint's position; each joint's speed; and in a survey, each link's pose
//            (x y z qx qy qz qw), then each contact (link's index, point, normal into the link, force)
// The first reply is sent unasked, with a survey.
#include <sys/socket.h>
#include <unistd.h>

#include <gz/common/Console.hh>
#include <gz/sim/Link.hh>
#include <gz/sim/Server.hh>
#include <gz/sim/System.hh>
#include <gz/sim/Util.hh>
#include <gz/sim/components/Collision.hh>
#include <gz/sim/components/ContactSensorData.hh>
#include <gz/sim/components/Inertial.hh>
#include <gz/sim/components/Joint.hh>
#include <gz/sim/components/JointForceCmd.hh>
#include <gz/sim/components/JointPosition.hh>
#include <gz/sim/components/JointPositionReset.hh>
#include <gz/sim/components/JointVelocity.hh>
#include <gz/sim/components/Link.hh>
#include <gz/sim/components/Model.hh>
#include <gz/sim/components/Name.hh>
#include <gz/sim/components/Pose.hh>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>

#include "grip.h"

namespace {

using namespace gz::sim;
using gz::math::Pose3d;
using gz::math::Vector3d;

[[noreturn]] void fail(const std::string& reason) {
  std::cerr << reason << std::endl;
  _exit(1);
}

Vector3d vector(const gz::msgs::Vector3d& v) { return {v.x(), v.y(), v.z()}; }

double leastInertia(Entity link, const EntityComponentManager& ecm) {
  return ecm.Component<components::Inertial>(link)->Data().MassMatrix().PrincipalMoments().Min();
}

// All its work is in PreUpdate, since a PostUpdate would cost two changes of thread in each step.
class Lockstep : public System, public ISystemPreUpdate {
 public:
  explicit Lockstep(std::vector<std::string> words) : words_(std::move(words)) {}

  void PreUpdate(const UpdateInfo& info, EntityComponentManager& ecm) override {
    if (info.paused) return;
    if (request_.empty()) return begin(ecm);
    feel(ecm);
    reply(ecm);
    carryFriction(ecm);
    const ssize_t size = request_.size() * sizeof(double);
    if (recv(STDIN_FILENO, request_.data(), size, MSG_WAITALL) != size) _exit(0);
    for (size_t i = 0; i < joints_.size(); ++i) {
      ecm.Component<components::JointForceCmd>(joints_[i])->Data() = {request_[1 + i]};
    }
  }

 private:
  struct Pad {
    size_t index;  // in links_
    std::vector<double> frictions;
    std::vector<Entity> collisions;
  };
  using Pair = std::pair<Entity, Entity>;  // a pad, and the link that it touches

  void begin(EntityComponentManager& ecm) {
    size_t at = 1;
    for (int left = std::stoi(words_[0]); left > 0; --left, at += 2) {
      const Entity joint = ecm.EntityByComponents(components::Joint(), components::Name(words_[at]));
      if (joint == kNullEntity) fail("it made no joint " + words_[at]);
      ecm.CreateComponent(joint, components::JointPositionReset({std::stod(words_[at + 1])}));
      ecm.CreateComponent(joint, components::JointPosition());
      ecm.CreateComponent(joint, components::JointVelocity());
      ecm.CreateComponent(joint, components::JointForceCmd({0.0}));
      joints_.push_back(joint);
    }
    for (; at < words_.size(); at += 3) {
      const Entity model = ecm.EntityByComponents(components::Model(), components::Name(words_[at]));
      const auto found = ecm.ChildrenByComponents(model, components::Link(), components::Name(words_[at + 1]));
      if (found.empty()) fail("it made no link " + words_[at + 1]);
      if (!words_[at + 2].empty()) {
        std::istringstream frictions(words_[at + 2]);
        const auto collisions = ecm.ChildrenByComponents(found[0], components::Collision());
        for (const Entity collision : collisions) ecm.CreateComponent(collision, components::ContactSensorData());
        pads_[found[0]] = {links_.size(), {std::istream_iterator<double>(frictions), {}}, collisions};
      }
      links_.push_back(found[0]);
    }
    request_.assign(1 + joints_.size(), 1.0);
  }

  void feel(const EntityComponentManager& ecm) {
    touches_.clear();
    for (const auto& [link, pad] : pads_) {
      for (const Entity collision : pad.collisions) {
        for (const auto& contact : ecm.Component<components::ContactSensorData>(collision)->Data().contact()) {
          const Vector3d middle = worldPose(collision, ecm).Pos();
          for (int i = 0; i < contact.wrench_size(); ++i) {
            const auto& force = contact.wrench(i).body_1_wrench().force();
            Touch touch{vector(contact.position(i)), vector(contact.normal(i)), vector(force)};
            // Gazebo gives both bodies the same normal and force, without saying whose they are.
            if (touch.normal.Dot(middle - touch.point) < 0) touch = {touch.point, -touch.normal, -touch.force};
            if (touch.load() > 0) touches_[{link, ecm.ParentEntity(contact.collision2().id())}].push_back(touch);
          }
        }
      }
    }
  }

  double friction(const Pair& pair) const {
    const std::vector<double>& frictions = pads_.at(pair.first).frictions;
    const auto listed = links_.begin() + (frictions.size() - 1);
    return frictions[std::find(links_.begin(), listed, pair.second) - links_.begin()];
  }

  void carryFriction(EntityComponentManager& ecm) {
    for (auto it = grips_.begin(); it != grips_.end();) it = it->second.fade() ? std::next(it) : grips_.erase(it);
    for (const auto& [pair, touches] : touches_) {
      if (pads_.count(pair.second) && pair.second < pair.first) continue;  // two pads feel each other
      const Pose3d pad = worldPose(pair.first, ecm), other = worldPose(pair.second, ecm);
      Grip& grip = grips_[pair];
      grip.update(touches, friction(pair), pad.Rot(), other.Rot(),
                  std::min(leastInertia(pair.first, ecm), leastInertia(pair.second, ecm)));
      Link(pair.first).AddWorldWrench(ecm, grip.force, grip.torque + (grip.centre - pad.Pos()).Cross(grip.force));
      Link(pair.second).AddWorldWrench(ecm, -grip.force, -grip.torque - (grip.centre - other.Pos()).Cross(grip.force));
    }
  }

  template <class Component>
  void addJoints(const EntityComponentManager& ecm) {
    for (const Entity joint : joints_) {
      const auto& values = ecm.Component<Component>(joint)->Data();
      if (values.empty()) fail("its DART physics did not load, or did not take all of the robot's joints");
      reply_.push_back(values[0]);
    }
  }

  void addSurvey(const EntityComponentManager& ecm) {
    std::vector<Pose3d> poses;
    for (const Entity link : links_) {
      const Pose3d& pose = poses.emplace_back(worldPose(link, ecm));
      const auto& turn = pose.Rot();
      reply_.insert(reply_.end(), {pose.X(), pose.Y(), pose.Z(), turn.X(), turn.Y(), turn.Z(), turn.W()});
    }
    for (const auto& [pair, touches] : touches_) {
      const size_t index = pads_.at(pair.first).index;
      const Pose3d& pose = poses[index];
      for (const Touch& touch : touches) {
        const Vector3d point = pose.Rot().RotateVectorReverse(touch.point - pose.Pos());
        const Vector3d normal = pose.Rot().RotateVectorReverse(touch.normal);
        reply_.insert(reply_.end(), {static_cast<double>(index), point.X(), point.Y(), point.Z(), normal.X(),
                                     normal.Y(), normal.Z(), touch.load()});
      }
    }
  }

  void reply(const EntityComponentManager& ecm) {
    reply_.assign(1, 0.0);
    addJoints<components::JointPosition>(ecm);
    addJoints<components::JointVelocity>(ecm);
    if (request_[0] != 0) addSurvey(ecm);
    reply_[0] = reply_.size() - 1;
    const ssize_t size = reply_.size() * sizeof(double);
    if (send(STDIN_FILENO, reply_.data(), size, MSG_NOSIGNAL) != size) _exit(0);
  }

  const std::vector<std::string> words_;
  std::vector<Entity> joints_, links_;
  std::map<Entity, Pad> pads_;
  std::map<Pair, std::vector<Touch>> touches_;
  std::map<Pair, Grip> grips_;
  std::vector<double> request_, reply_;
};

}  // namespace

int main(int count, char** words) {
  if (count < 3) fail("this program is for gripstack to start");
  gz::common::Console::SetVerbosity(1);  // errors
  ServerConfig config;
  config.SetSdfFile(words[1]);
  Server server(config);
  const auto lockstep = std::make_shared<Lockstep>(std::vector<std::string>(words + 2, words + count));
  if (!server.AddSystem(lockstep).value_or(false)) fail("it did not load the world");
  server.Run(true, 0, false);
  fail("it was told to stop");
}
