// The microcontroller: loading, running, resetting, its pins and its EEPROM.
#include <avr_eeprom.h>
#include <avr_extint.h>
#include <sim_elf.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { kEecr = 0x3F, kEearl = 0x41, kEearh = 0x42, kEepe = 1 << 1, kEepromWriteUs = 3400 };
enum { kWdr = 0x95A8, kCli = 0x94F8, kJumpToSelf = 0xCFFF };  // opcodes
enum { kPaint = 0xA5 };                                       // RAM that nothing has written to

avr_io_t* peripheral(Chip* chip, const char* kind, avr_io_t* after) {
  avr_io_t* io = after ? after->next : chip->avr->io_port;
  while (io && strcmp(io->kind, kind)) io = io->next;
  return io;
}

// These replace simavr's own callbacks. With none, the register is plain memory.
void on_read(Chip* chip, uint16_t address, avr_io_read_t callback) {
  chip->avr->io[AVR_DATA_TO_IO(address)].r.c = callback;
  chip->avr->io[AVR_DATA_TO_IO(address)].r.param = chip;
}

void on_write(Chip* chip, uint16_t address, avr_io_write_t callback) {
  chip->avr->io[AVR_DATA_TO_IO(address)].w.c = callback;
  chip->avr->io[AVR_DATA_TO_IO(address)].w.param = chip;
}

bool is_output(Chip* chip, Pin pin) {
  return pin.port && chip->avr->data[chip->ports[pin.port - 'A']->r_ddr] >> pin.bit & 1;
}

// An output's level, or an input's pull-up.
bool port_bit(Chip* chip, Pin pin) {
  return pin.port && chip->avr->data[chip->ports[pin.port - 'A']->r_port] >> pin.bit & 1;
}

// What the outside does to a pin. An open input reads high only with its pull-up on.
void apply(Chip* chip, Pin pin, Level level) {
  avr_ioport_t* port = chip->ports[pin.port - 'A'];
  const uint8_t mask = 1 << pin.bit;
  port->external.pull_mask = (port->external.pull_mask & ~mask) | (level == kOpen ? 0 : mask);
  port->external.pull_value = (port->external.pull_value & ~mask) | (level == kHigh ? mask : 0);
  if (!is_output(chip, pin)) avr_raise_irq(port->io.irq + pin.bit, level == kOpen ? port_bit(chip, pin) : level);
}

// simavr's EEPROM is written at once. A real one is busy for a while, and wears.
static void write_eecr(avr_t* avr, avr_io_addr_t address, uint8_t value, void* context) {
  Chip* chip = context;
  if (value & kEepe) {
    chip->eeprom_ready_us = chip->wires->time_us + kEepromWriteUs;
    ++chip->wires->eeprom_writes[(avr->data[kEearh] << 8 | avr->data[kEearl]) % 1024];
  }
  chip->write_eecr(avr, address, value, chip->eeprom);
}

static uint8_t read_eecr(avr_t* avr, avr_io_addr_t address, void* context) {
  Chip* chip = context;
  return (avr->data[address] & ~kEepe) | (chip->wires->time_us < chip->eeprom_ready_us ? kEepe : 0);
}

// simavr 1.6 lacks the Mega's PCINT2.
static void add_port_k_interrupt(Chip* chip) {
  enum { kPcicr = 0x68, kPcifr = 0x3B, kPcmsk2 = 0x6D, kVector = 11 };
  avr_ioport_t* port = chip->ports['K' - 'A'];
  if (port->r_pcint) return;
  port->r_pcint = kPcmsk2;
  port->pcint = (avr_int_vector_t){kVector, .enable = AVR_IO_REGBIT(kPcicr, 2), .raised = AVR_IO_REGBIT(kPcifr, 2)};
  avr_register_vector(chip->avr, &port->pcint);
}

static void after_reset(Chip* chip) {
  for (int port = 0; port < kPorts; ++port) {
    for (int bit = 0; chip->ports[port] && bit < 8; ++bit) chip->ports[port]->io.irq[bit].value = 0;
  }
  // Otherwise simavr polls a low pin on every cycle, even with its interrupt off.
  for (int n = 0; n < EXTINT_COUNT; ++n) avr_extint_set_strict_lvl_trig(chip->avr, n, 0);
  memset(chip->timers, 0, sizeof(chip->timers));
  chip->kicked_us = 0;
  serial_reset(chip);
}

static uint16_t opcode(const avr_t* avr, uint32_t address) { return avr->flash[address + 1] << 8 | avr->flash[address]; }

static void quiet(avr_t* avr, const int level, const char* format, va_list arguments) {}

size_t wires_size(void) { return sizeof(Wires); }

void chip_power_cycle(Chip* chip) {
  avr_t* avr = chip->avr;
  avr_reset(avr);
  memset(avr->data + avr->ioend + 1, kPaint, avr->ramend - avr->ioend);
  after_reset(chip);
}

Chip* chip_create(const char* mcu, const char* elf, uint32_t static_bytes, Wires* wires, int motors) {
  avr_global_logger_set(quiet);
  elf_firmware_t firmware = {0};
  avr_t* avr = avr_make_mcu_by_name(mcu);
  if (!avr || elf_read_firmware(elf, &firmware)) return NULL;
  avr_init(avr);
  firmware.frequency = kCyclesPerUs * 1000000;
  avr_load_firmware(avr, &firmware);
  free(firmware.flash);

  Chip* chip = calloc(1, sizeof(Chip));
  chip->avr = avr;
  chip->wires = wires;
  chip->static_end = avr->ioend + 1 + static_bytes;
  for (avr_io_t* io = NULL; (io = peripheral(chip, "port", io));) {
    chip->ports[((avr_ioport_t*)io)->name - 'A'] = (avr_ioport_t*)io;
  }
  if (chip->ports['K' - 'A']) add_port_k_interrupt(chip);
  chip->write_eecr = avr->io[AVR_DATA_TO_IO(kEecr)].w.c;
  chip->eeprom = avr->io[AVR_DATA_TO_IO(kEecr)].w.param;
  on_write(chip, kEecr, write_eecr);
  on_read(chip, kEecr, read_eecr);
  devices_connect(chip, motors);
  serial_connect(chip);
  chip_power_cycle(chip);
  return chip;
}

void chip_destroy(Chip* chip) {
  avr_terminate(chip->avr);
  free(chip);
}

// False if the firmware crashed.
bool chip_run(Chip* chip, uint32_t us) {
  avr_t* avr = chip->avr;
  Wires* wires = chip->wires;
  while (us--) {
    ++wires->time_us;
    while (chip->cycles < wires->time_us * kCyclesPerUs) {
      if (opcode(avr, avr->pc) == kWdr) {
        const uint32_t pass = wires->time_us - chip->kicked_us;
        if (chip->kicked_us && pass > wires->longest_pass_us) wires->longest_pass_us = pass;
        chip->kicked_us = wires->time_us;
      }
      const avr_cycle_count_t before = avr->cycle;
      const uint8_t depth = avr->interrupts.running_ptr;
      avr->run(avr);
      if (avr->state != cpu_Running) return false;
      if (avr->pc == 0) {
        ++wires->resets;
        after_reset(chip);
        continue;
      }
      if (avr->interrupts.running_ptr > depth) avr->cycle += 2 + avr->address_size;  // simavr enters a handler for free
      chip->cycles += avr->cycle - before;
    }
    devices_step(chip);
    serial_step(chip);
  }
  return true;
}

// Sends the processor into the endless loop that follows main in every AVR program.
bool chip_hang(Chip* chip, bool interrupts) {
  avr_t* avr = chip->avr;
  while (!avr->sreg[S_I]) chip_run(chip, 1);
  for (uint32_t address = 0; address + 3 <= avr->flashend; address += 2) {
    if (opcode(avr, address) == kCli && opcode(avr, address + 2) == kJumpToSelf) {
      avr->pc = interrupts ? address + 2 : address;
      return true;
    }
  }
  return false;
}

uint32_t chip_stack_bytes(const Chip* chip) {
  uint32_t address = chip->static_end;
  while (address <= chip->avr->ramend && chip->avr->data[address] == kPaint) ++address;
  return chip->avr->ramend + 1 - address;
}

uint8_t* chip_ram(Chip* chip) { return chip->avr->data; }
uint8_t* chip_eeprom(Chip* chip) { return ((avr_eeprom_t*)peripheral(chip, "eeprom", NULL))->eeprom; }
