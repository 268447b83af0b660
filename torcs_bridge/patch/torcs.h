// The few fields and functions of TORCS 1.3.7 (64-bit) that the patch uses.
// tests/test_headers.py checks every FIELD and SIZE line against TORCS's own headers.
#pragma once

#include <cstddef>

#define FIELD(type, name, offset, torcs_type, torcs_member) \
  type& name() { return *reinterpret_cast<type*>(reinterpret_cast<char*>(this) + (offset)); }
#define SIZE(name, bytes, torcs_type) constexpr size_t name = (bytes);

SIZE(kCarBytes, 2672, tCarElt)
SIZE(kLapCounterBytes, 80, tReCarInfo)
SIZE(kPhysicsCarBytes, 3472, tCar)
SIZE(kWheelBytes, 88, tWheelState)

struct Vector { float x, y, z; };
struct Pose { float x, y, z, roll, pitch, yaw; };
struct Motion { Pose position, velocity, acceleration; };
struct Pedals { float steer, accelerator, brake, clutch; int gear; };

struct Surface {
  FIELD(float, friction, 16, tTrackSurface, kFriction)
};

struct Segment {
  enum Turn { kRight = 1, kLeft = 2, kStraight = 3 };
  FIELD(Turn, turn, 12, tTrackSeg, type)
  FIELD(float, length, 24, tTrackSeg, length)
  FIELD(float, station, 40, tTrackSeg, lgfromstart)
  FIELD(float, radius, 44, tTrackSeg, radius)
  FIELD(Vector, left, 72, tTrackSeg, vertex[TR_SL])
  FIELD(Vector, right, 84, tTrackSeg, vertex[TR_SR])
  FIELD(float, heading, 120, tTrackSeg, angle[TR_ZS])
  FIELD(Surface*, surface, 200, tTrackSeg, surface)
  FIELD(Segment*, next, 232, tTrackSeg, next)
};

struct TrackPosition { Segment* segment; int kind; float to_start, to_right, to_middle, to_left; };

struct Track {
  FIELD(int, segment_count, 48, tTrack, nseg)
  FIELD(Segment*, last_segment, 144, tTrack, seg)
};

struct Robot {
  using Callback = void (*)();
  FIELD(Callback, new_race, 8, tRobotItf, rbNewRace)
  FIELD(Callback, drive, 24, tRobotItf, rbDrive)
};

struct Car {
  enum { kHuman = 1, kBroken = 0x200 };
  FIELD(int, driver_kind, 140, tCarElt, info.driverType)
  FIELD(int, skill, 144, tCarElt, info.skillLevel)
  FIELD(Vector, camera, 184, tCarElt, info.bonnetPos)
  FIELD(Vector, centre_of_mass, 204, tCarElt, info.statGC)
  FIELD(float, rear_wheel_radius, 272, tCarElt, info.wheel[2].wheelRadius)
  FIELD(Motion, motion, 328, tCarElt, pub.DynGC)
  FIELD(TrackPosition, on_track, 544, tCarElt, pub.trkPos)
  FIELD(int, state, 576, tCarElt, pub.state)
  FIELD(double, lap_time, 704, tCarElt, race.curLapTime)
  FIELD(double, last_lap_time, 712, tCarElt, race.lastLapTime)
  FIELD(int, line_crossings, 736, tCarElt, race.laps)
  FIELD(int, remaining_laps, 744, tCarElt, race.remainingLaps)
  FIELD(int, rank, 748, tCarElt, race.pos)
  FIELD(float, distance, 784, tCarElt, race.distRaced)
  FIELD(float, station, 788, tCarElt, race.distFromStartLine)
  FIELD(char, module, 860, tCarElt, priv.modName)
  FIELD(float, first_wheel_spin, 920, tCarElt, priv.wheel[0].spinVel)
  FIELD(int, gear, 1344, tCarElt, priv.gear)
  FIELD(float, fuel, 1348, tCarElt, priv.fuel)
  FIELD(float, engine_speed, 1352, tCarElt, priv.enginerpm)
  FIELD(float, red_line, 1356, tCarElt, priv.enginerpmRedLine)
  FIELD(float, first_ratio, 1380, tCarElt, priv.gearRatio)
  FIELD(int, gear_count, 1420, tCarElt, priv.gearNb)
  FIELD(int, gear_offset, 1424, tCarElt, priv.gearOffset)
  FIELD(int, collisions, 1460, tCarElt, priv.collision)
  FIELD(int, damage, 1496, tCarElt, priv.dammage)
  FIELD(Pedals, pedals, 1536, tCarElt, ctrl.steer)
  FIELD(Robot*, robot, 2656, tCarElt, robot)

  float wheel_spin(int wheel) { return (&first_wheel_spin())[wheel * kWheelBytes / sizeof(float)]; }
  float ratio(int in_gear) { return (&first_ratio())[in_gear + gear_offset()]; }
  char bytes[kCarBytes];
};

struct LapCounter { char bytes[kLapCounterBytes]; };

struct Situation {
  FIELD(int, car_count, 0, tSituation, raceInfo.ncars)
  FIELD(double, time, 40, tSituation, currentTime)
  FIELD(Car**, by_rank, 56, tSituation, cars)
};

struct Graphics {
  int (*load_track)(Track*);
  int (*open_view)(int x, int y, int width, int height, int flag, void* screen);
  int (*load_cars)(Situation*);
  int (*draw)(Situation*);
  void* unused[3];
};

struct Module {
  using Init = int (*)(int, void*);
  FIELD(Init, init, 16, tModList, modInfo[0].fctInit)
};

struct Race {
  using Configure = void (*)(Car*, Race*);
  FIELD(Car*, cars, 0, tRmInfo, carList)
  FIELD(Situation*, situation, 8, tRmInfo, s)
  FIELD(Track*, track, 16, tRmInfo, track)
  FIELD(Configure, configure_car, 208, tRmInfo, raceEngineInfo.itf.simItf.config)
  FIELD(LapCounter*, lap_counters, 280, tRmInfo, raceEngineInfo.carInfo)
  FIELD(double, robots_asked_at, 296, tRmInfo, raceEngineInfo.lastTime)
  FIELD(double, time_multiplier, 304, tRmInfo, raceEngineInfo.timeMult)
};

// TORCS's exports. They are looked up at load time, so the patch links against no part of TORCS.
extern Race* ReInfo;
int load_module(unsigned id, const char* path, Module** list) asm("_Z9GfModLoadjPcPP7ModList");
const char* library_folder() asm("_Z9GetLibDirv");
void check_gl_features() asm("_Z15checkGLFeaturesv");
