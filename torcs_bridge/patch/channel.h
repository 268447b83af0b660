// The shared memory between Python and TORCS. torcs_bridge/channel.py declares the same layout.
#pragma once

#include <cstdint>

constexpr int kLayoutVersion = 1;
constexpr int kMaxCars = 21;
constexpr int kMaxBlocked = 256;
constexpr int kMaxSegments = 32768;

struct Header {
  int32_t layout_version, layout_bytes;
  int32_t width, height;  // 0 without frames
  float camera_height_m;
  int32_t tuned, robot_drives;
  char module[32];
  // The request.
  int32_t rewind, physics_steps, first_row, row_count, blocked_count;
  // Written once by TORCS.
  int32_t segment_count, top_row_first;
  char renderer[128];
  // How long TORCS itself worked on the last request.
  double work_s;
};

struct Command { double steering, accelerator, brake, clutch, gear, assisted; };
struct Placement { double pending, station_m, x_m, y_m, heading_rad, pitch_rad, roll_rad, speed_mps; };

struct Telemetry {
  double time_s, x_m, y_m, z_m, heading_rad, pitch_rad, roll_rad;
  double speed_mps, side_speed_mps, vertical_speed_mps;
  double offset_m, angle_rad, station_m, distance_m;
  double laps, lap_time_s, last_lap_time_s, rank;
  double damage, wrecked, touched_car;
  double steering, throttle, gear, engine_radps, fuel_l, skill;
  double wheel_radps[4];
};

struct SegmentRow {
  float station_m, length_m, heading_rad, curvature_per_m, left[3], right[3], friction;
};

struct Box { int32_t left, top, width, height; };

struct Channel {
  Header header;
  Command commands[kMaxCars];
  Placement placements[kMaxCars];
  Telemetry telemetry[kMaxCars];
  Box blocked[kMaxBlocked];  // parts of the frame that nobody will look at
  SegmentRow segments[kMaxSegments];
  uint8_t pixels[];  // BGRA
};

Channel& channel();
void reply_and_await_request();
[[noreturn]] void fail(const char* message);

// The definition of `symbol` that the patch hides, in the library that holds `library_path`.
void* hidden_symbol(const char* library_path, const char* symbol);
