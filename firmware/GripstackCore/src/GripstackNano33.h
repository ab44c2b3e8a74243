// A servo board on a Nano 33 BLE, with Arduino's mbed core.
#pragma once

#include "GripstackCore.h"
#include "gripstack_nano33/io_pins.h"
#include "gripstack_nano33/system.h"
