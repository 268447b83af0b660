// Reading, controlling and moving one car.
#include "cars.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

static void* physics_symbol(const char* symbol) {
  return hidden_symbol((std::string(library_folder()) + "modules/simu/simuv2.so").c_str(), symbol);
}

static char* physics_car(Car& car) {
  static char** table = static_cast<char**>(physics_symbol("SimCarTable"));
  return *table + (&car - ReInfo->cars()) * kPhysicsCarBytes;
}

// Later versions and forks move fields and keep the same identifier, so known values are compared.
void require_known_layout() {
  Car& first = ReInfo->cars()[0];
  bool known = !strncmp(&first.module(), channel().header.module, sizeof(Header::module));
  for (int i = 0; known && i < ReInfo->situation()->car_count(); i++) {
    Car& car = ReInfo->cars()[i];
    known = ReInfo->situation()->by_rank()[i] == &car &&
            *reinterpret_cast<Pedals**>(physics_car(car)) == &car.pedals() && car.robot();
  }
  if (!known)
    fail("this TORCS is not supported, as its cars are laid out differently; "
         "install version 1.3.7 from Debian or Ubuntu");
}

// Gearbox, clutch, traction control, stability control and anti-lock. They read the car alone, never the track.
static void assist(Car& car) {
  Pedals& pedals = car.pedals();
  float speed = car.motion().velocity.x, radius = car.rear_wheel_radius();
  auto revs = [&](int gear) { return speed / radius * car.ratio(gear) / car.red_line(); };

  int gear = std::max(car.gear(), 1), top_gear = car.gear_count() - 1;
  while (gear < top_gear && revs(gear) > 0.95f) gear++;
  while (gear > 1 && revs(gear - 1) < 0.80f) gear--;
  pedals.gear = gear;
  // A slipping clutch lets the engine reach its torque from a standstill.
  pedals.clutch = gear == 1 ? std::clamp(0.5f - revs(1), 0.f, 0.5f) : 0.f;

  float slowest = INFINITY, fastest = 0;
  for (int wheel = 0; wheel < 4; wheel++) {
    slowest = std::min(slowest, car.wheel_spin(wheel) * radius);
    fastest = std::max(fastest, car.wheel_spin(wheel) * radius);
  }
  float spin_mps = fastest - speed - 1.5f - 0.03f * speed;
  float slide_mps = std::abs(car.motion().velocity.y) - 0.5f - 0.07f * speed;
  pedals.accelerator *= std::clamp(1 - spin_mps / 2, 0.f, 1.f) * std::clamp(1 - slide_mps, 0.1f, 1.f);
  if (pedals.brake > 0.05f && speed > 8) {
    // Braking in a bend spins this car. So the engine does not drag the rear wheels, and the brake
    // gives way to cornering and to the start of a slide.
    pedals.clutch = 1;
    float cornering_mps2 = std::abs(car.motion().velocity.yaw) * speed;
    pedals.brake = std::min(pedals.brake, std::max(1 - cornering_mps2 / 30, 0.1f));
    pedals.brake *= std::clamp((0.09f - std::abs(car.motion().velocity.y) / speed) / 0.05f, 0.15f, 1.f);
  }
  // At a crawl the wheels' speeds jitter, and anti-lock would release the brakes for good.
  if (speed > 10) pedals.brake *= std::clamp((slowest / speed - 0.80f) / 0.12f, 0.f, 1.f);
}

void apply(const Command& command, Car& car) {
  car.pedals() = {float(command.steering), float(command.accelerator), float(command.brake),
                  float(command.clutch), int(command.gear)};
  if (command.assisted) assist(car);
}

void locate(Segment* near, float x, float y, TrackPosition* position, int kind)
    asm("_Z19RtTrackGlobal2LocalP8trackSegffP10tTrkLocPosi") __attribute__((weak));
float ground_height(TrackPosition* position) asm("_Z14RtTrackHeightLP10tTrkLocPos") __attribute__((weak));

void place(const Placement& placement, Car& car) {
  Segment* last = ReInfo->track()->last_segment();
  Segment* segment = last->next();
  while (segment != last && segment->next()->station() <= placement.station_m) segment = segment->next();
  locate(segment, placement.x_m, placement.y_m, &car.on_track(), 0);

  constexpr float kRideHeight = 0.09f;
  // The tyre model divides by the forward speed, which on a banked grid could stay exactly 0.
  float speed = std::max(placement.speed_mps, 0.01), heading = placement.heading_rad, pitch = placement.pitch_rad;
  car.motion() = {};
  car.motion().position = {float(placement.x_m), float(placement.y_m),
                           ground_height(&car.on_track()) + car.centre_of_mass().z + kRideHeight,
                           float(placement.roll_rad), pitch, heading};
  // The physics takes this as the velocity in the world's frame.
  car.motion().velocity = {speed * cosf(heading), speed * sinf(heading), -speed * tanf(pitch), 0, 0, 0};

  // Configuring allocates a collision box and a torque curve, so the old ones are freed first.
  static auto free_box = reinterpret_cast<void (*)(char*, int)>(physics_symbol("_Z19SimCollideRemoveCarP4tCari"));
  static auto free_engine = reinterpret_cast<void (*)(char*)>(physics_symbol("_Z17SimEngineShutdownP4tCar"));
  free_box(physics_car(car), ReInfo->situation()->car_count());
  free_engine(physics_car(car));
  ReInfo->configure_car()(&car, ReInfo);

  car.motion().velocity.x = speed;
  car.motion().velocity.y = 0;
  car.state() = car.damage() = car.collisions() = car.gear() = 0;
  car.station() = placement.station_m;
}

// The collision library sometimes finds a wall where none is, with no direction, and TORCS then divides by zero.
struct Contact { double first_point[3], second_point[3], normal[3]; };
using Response = void (*)(void* owner, void* first, void* second, const Contact* contact);

extern "C" void dtSetObjectResponse(void* wall, Response response, int kind, void* owner) {
  static auto stock = reinterpret_cast<decltype(&dtSetObjectResponse)>(physics_symbol("dtSetObjectResponse"));
  static Response bounce = response;
  Response checked = [](void* owner, void* first, void* second, const Contact* contact) {
    if (std::hypot(contact->normal[0], contact->normal[1]) > 1e-12) bounce(owner, first, second, contact);
  };
  stock(wall, checked, kind, owner);
}

void report(Car& car, Telemetry& telemetry) {
  constexpr int kCarCollision = 4;
  Pose &position = car.motion().position, &velocity = car.motion().velocity;
  Segment& segment = *car.on_track().segment;
  float turned = segment.turn() == Segment::kStraight ? 0 : car.on_track().to_start;
  float road_heading = segment.heading() + (segment.turn() == Segment::kLeft ? turned : -turned);
  Pedals& pedals = car.pedals();
  telemetry = {
      ReInfo->situation()->time(), position.x, position.y, position.z, position.yaw, position.pitch,
      position.roll, velocity.x, velocity.y, velocity.z,
      car.on_track().to_middle, std::remainder(road_heading - position.yaw, 2 * M_PI), car.station(), car.distance(),
      double(std::max(car.line_crossings() - 1, 0)), car.lap_time(), car.last_lap_time(), double(car.rank()),
      double(car.damage()), double(bool(car.state() & Car::kBroken)), double(bool(car.collisions() & kCarCollision)),
      std::clamp(pedals.steer, -1.f, 1.f), std::clamp(pedals.accelerator - pedals.brake, -1.f, 1.f),
      double(car.gear()), car.engine_speed(), car.fuel(), double(car.skill()),
      {car.wheel_spin(0), car.wheel_spin(1), car.wheel_spin(2), car.wheel_spin(3)}};
  car.collisions() = 0;
}
