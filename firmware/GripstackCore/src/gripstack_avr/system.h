// An AVR's clock, serial port, EEPROM and hardware watchdog.
#pragma once

#include <avr/eeprom.h>
#include <avr/wdt.h>

#include "../gripstack/board.h"
#include "pinout.h"
#ifdef USBCON
#include "usb_port.h"
#else
#include "uart_port.h"
#endif

namespace gripstack {

// After its own reset the watchdog stays on, at 16 ms, and not every bootloader stops it. This runs before main.
__attribute__((naked, used, section(".init3"))) static void stopWatchdog() {
  MCUSR = 0;
  wdt_disable();
}

class AvrSystem final : public System {
 public:
  // Starts the port and the watchdog, and says who this board is.
  Identity begin() {
    delay(kSteadyPowerMs);
    const uint16_t boot = countBoot();
    id_ = eeprom_read_byte(cell(kIdCell));  // waits for the count: no number is announced before it is stored
    port::begin();
    wdt_enable(WDTO_120MS);
    return {id_, kModel, boot};
  }

  // Call once in each pass of the loop.
  void poll() {
    if (!port::uploadRequested()) wdt_reset();
    if (id_unsaved_ && eeprom_is_ready()) {
      eeprom_update_byte(cell(kIdCell), id_);  // only starts the write, which takes 3.4 ms
      id_unsaved_ = false;
    }
  }

  uint32_t micros() override { return ::micros(); }
  int16_t read() override { return port::read(); }
  uint8_t writable() override { return port::writable(); }
  void write(const uint8_t* data, uint8_t size) override { port::write(data, size); }

  void storeId(uint8_t id) override {
    id_ = id;
    id_unsaved_ = true;
  }

 private:
  static constexpr uint8_t kSteadyPowerMs = 50;  // a supply that fails sooner costs no EEPROM write
  static constexpr uint16_t kBootCells = 512;
  static constexpr uint16_t kIdCell = kBootCells;

  static uint8_t* cell(uint16_t address) { return reinterpret_cast<uint8_t*>(address); }

  // Each start writes the lap's number to the next cell of a ring, so that the cells share the wear.
  // Whatever they held before, even after a torn write, the result differs from the last one.
  static uint16_t countBoot() {
    uint8_t lap = eeprom_read_byte(cell(0));
    uint16_t next = 1;
    while (next < kBootCells && eeprom_read_byte(cell(next)) == lap) ++next;
    if (next == kBootCells) {
      next = 0;
      ++lap;
    }
    eeprom_write_byte(cell(next), lap);
    return lap * kBootCells + next;
  }

  uint8_t id_ = kNoId;
  bool id_unsaved_ = false;
};

}  // namespace gripstack
