// The portable core: C++11, no heap, no STL, no globals. The same source runs on the boards and in the simulator.
#pragma once

#include "gripstack/motor_board.h"
#include "gripstack/pin_board.h"
#include "gripstack/quadrature.h"
#include "gripstack/sensor_board.h"
#include "gripstack/servo_board.h"
#include "gripstack/vacuum_board.h"
