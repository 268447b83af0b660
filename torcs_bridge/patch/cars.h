#pragma once

#include "channel.h"
#include "torcs.h"

void require_known_layout();
void apply(const Command& command, Car& car);
void place(const Placement& placement, Car& car);
void report(Car& car, Telemetry& telemetry);
