// Replaces the race engine's free-running update with one that Python paces, physics step by physics step.
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <vector>

#include "camera.h"
#include "cars.h"

int load_cars() asm("_Z10ReInitCarsv");
int run_race() asm("_Z8ReUpdatev");

static int car_count() { return ReInfo->situation()->car_count(); }
static int first_commanded_car() { return channel().header.robot_drives ? 1 : 0; }

int load_cars() {
  Track* track = ReInfo->track();
  if (!track || track->segment_count() < 2) fail("the track has no segments");
  if (track->segment_count() > kMaxSegments) fail("the track has more than 32768 segments");
  auto stock = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "_Z10ReInitCarsv"));
  if (stock()) fail("TORCS could not load the car");
  require_known_layout();
  // A commanded car keeps its robot's set-up, but the robot neither plans nor drives.
  for (int i = first_commanded_car(); i < car_count(); i++) {
    Robot* robot = ReInfo->cars()[i].robot();
    robot->new_race() = robot->drive() = [] {};
  }
  return 0;
}

// The stock update runs until its wall clock has gained 2 s, which this multiplier makes one step.
static void physics_step() {
  static auto stock = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "_Z8ReUpdatev"));
  ReInfo->time_multiplier() = 2000;
  stock();
}

static void publish_road() {
  Segment* segment = ReInfo->track()->last_segment();
  channel().header.segment_count = ReInfo->track()->segment_count();
  for (int i = 0; i < channel().header.segment_count; i++) {
    segment = segment->next();
    float curvature = segment->turn() == Segment::kStraight ? 0 : 1 / segment->radius();
    Vector left = segment->left(), right = segment->right();
    channel().segments[i] = {segment->station(), segment->length(), segment->heading(),
                             segment->turn() == Segment::kRight ? -curvature : curvature,
                             {left.x, left.y, left.z}, {right.x, right.y, right.z},
                             segment->surface()->friction()};
  }
}

// The race as it stood at the green light.
struct Start {
  std::vector<Car> cars{ReInfo->cars(), ReInfo->cars() + car_count()};
  std::vector<LapCounter> laps{ReInfo->lap_counters(), ReInfo->lap_counters() + car_count()};
  std::vector<Car*> order{ReInfo->situation()->by_rank(), ReInfo->situation()->by_rank() + car_count()};

  void restore() {
    std::copy(cars.begin(), cars.end(), ReInfo->cars());
    std::copy(laps.begin(), laps.end(), ReInfo->lap_counters());
    std::copy(order.begin(), order.end(), ReInfo->situation()->by_rank());
    ReInfo->situation()->time() = ReInfo->robots_asked_at() = 0;
  }
};

static void serve(Start& start) {
  Channel& shared = channel();
  if (shared.header.rewind) start.restore();
  for (int i = 0; i < car_count(); i++) {
    if (shared.placements[i].pending) place(shared.placements[i], ReInfo->cars()[i]);
    shared.placements[i].pending = 0;
  }
  for (int step = 0; step < shared.header.physics_steps; step++) {
    for (int i = first_commanded_car(); i < car_count(); i++) apply(shared.commands[i], ReInfo->cars()[i]);
    physics_step();
  }
  if (shared.header.row_count) take_picture();
}

int run_race() {
  publish_road();
  if (channel().header.width) open_camera();
  for (int i = 0; i < car_count(); i++) {
    // TORCS removes slow robots but not people, and slows a car that has finished.
    ReInfo->cars()[i].driver_kind() = Car::kHuman;
    ReInfo->cars()[i].remaining_laps() += 1000000;
  }
  while (ReInfo->situation()->time() < 0) physics_step();
  Start start;
  for (;;) {
    for (int i = 0; i < car_count(); i++) report(ReInfo->cars()[i], channel().telemetry[i]);
    reply_and_await_request();
    auto began = std::chrono::steady_clock::now();
    serve(start);
    channel().header.work_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  }
}
