// The computer's end of the cable: a USB host for a Leonardo, and a UART for the others.
#include <avr_usb.h>

#include "harness.h"

enum { kUdint = 0xE1, kUdien = 0xE2, kUeintx = 0xE8, kUenum = 0xE9 };
enum { kStartOfFrame = 1 << 2, kRwal = 1 << 5, kFifocon = 1 << 7, kUsbGeneralVector = 10 };
enum { kControlPipe = 0, kOutPipe = 2, kInPipe = 3, kPacket = 64, kFrameUs = 1000, kPollUs = 125 };
enum { kUcsr0a = 0xC0, kUbrr0 = 0xC4, kDoubleSpeed = 1 << 1 };
enum { kUartBytes = 3 };  // two in the receive buffer, one in the shift register

static uint32_t used(const Queue* queue) { return queue->head - queue->tail; }
static uint8_t peek(const Queue* queue, uint32_t index) { return queue->bytes[(queue->tail + index) % kQueueSize]; }

static void push(Queue* queue, uint8_t byte) {
  if (used(queue) < kQueueSize) queue->bytes[queue->head++ % kQueueSize] = byte;
}

void chip_write(Chip* chip, const uint8_t* data, uint32_t size) {
  while (size--) push(&chip->to_board, *data++);
}

uint32_t chip_read(Chip* chip, uint8_t* out) {
  const uint32_t size = used(&chip->to_host);
  for (uint32_t i = 0; i < size; ++i) out[i] = peek(&chip->to_host, i);
  chip->to_host.tail += size;
  return size;
}

// The number of bytes moved, or a negative number.
static int transfer(Chip* chip, uint32_t kind, uint8_t pipe, uint8_t* data, uint32_t size) {
  struct avr_io_usb packet = {pipe, size, data};
  const int status = avr_ioctl(chip->avr, kind, &packet);
  return status < 0 ? status : (int)packet.sz;
}

static void request(Chip* chip, uint8_t type, uint8_t code, uint8_t value, uint8_t length) {
  transfer(chip, AVR_IOCTL_USB_SETUP, kControlPipe, (uint8_t[]){type, code, value, 0, 0, 0, length, 0}, 8);
}

// One step of enumeration, or of passing on the port's settings.
static void control(Chip* chip) {
  const Wires* wires = chip->wires;
  if (chip->usb_state == kDetached) {
    avr_ioctl(chip->avr, AVR_IOCTL_USB_RESET, NULL);
    chip->usb_state = kAddressed;
  } else if (chip->usb_state == kAddressed) {
    request(chip, 0x00, 0x09, 1, 0);  // SET_CONFIGURATION
    chip->usb_state = kConfigured;
  } else if (chip->sent_baud != wires->baud) {
    request(chip, 0x21, 0x20, 0, 7);  // SET_LINE_CODING
    chip->sent_baud = wires->baud;
    chip->usb_state = kCodingDue;
  } else if (chip->sent_dtr != wires->dtr) {
    request(chip, 0x21, 0x22, wires->dtr ? 3 : 0, 0);  // SET_CONTROL_LINE_STATE
    chip->sent_dtr = wires->dtr;
  }
}

static void start_frame(Chip* chip) {
  avr_t* avr = chip->avr;
  avr->data[kUdint] |= kStartOfFrame;
  for (int i = 0; i < avr->interrupts.vector_count; ++i) {
    if (avr->interrupts.vector[i]->vector == kUsbGeneralVector) avr_raise_interrupt(avr, avr->interrupts.vector[i]);
  }
}

static void exchange(Chip* chip) {
  uint8_t packet[kPacket];
  int size = used(&chip->to_board) < kPacket ? used(&chip->to_board) : kPacket;
  for (int i = 0; i < size; ++i) packet[i] = peek(&chip->to_board, i);
  if (size && transfer(chip, AVR_IOCTL_USB_WRITE, kOutPipe, packet, size) > 0) chip->to_board.tail += size;
  size = chip->wires->reading ? transfer(chip, AVR_IOCTL_USB_READ, 0x80 | kInPipe, packet, kPacket) : 0;
  for (int i = 0; i < size; ++i) push(&chip->to_host, packet[i]);
}

static void usb_step(Chip* chip) {
  const uint64_t now = chip->wires->time_us;
  if (now % kPollUs || !(chip->avr->data[kUdien] & kStartOfFrame)) return;
  if (chip->usb_state == kCodingDue) {
    const uint32_t baud = chip->sent_baud;
    transfer(chip, AVR_IOCTL_USB_WRITE, kControlPipe, (uint8_t[]){baud, baud >> 8, baud >> 16, 0, 0, 0, 8}, 7);
    chip->usb_state = kConfigured;
  } else if (now % kFrameUs == 0) {
    start_frame(chip);
  } else if (now % kFrameUs == kFrameUs / 2) {
    control(chip);
  } else if (chip->usb_state == kConfigured && chip->sent_baud) {
    exchange(chip);
  }
}

// simavr lets the firmware write to a buffer that waits for the host. A real chip does not, and Serial.write blocks.
static uint8_t read_ueintx(avr_t* avr, avr_io_addr_t address, void* context) {
  Chip* chip = context;
  const uint8_t flags = chip->read_ueintx(avr, address, chip->usb);
  return avr->data[kUenum] == kInPipe && !(flags & kFifocon) ? flags & ~kRwal : flags;
}

static bool same_baud(const Chip* chip) {
  const uint8_t* data = chip->avr->data;
  const uint32_t bit_cycles = ((data[kUbrr0 + 1] << 8 | data[kUbrr0]) + 1) * (data[kUcsr0a] & kDoubleSpeed ? 8 : 16);
  return chip->wires->baud * bit_cycles == kCyclesPerUs * 1000000;
}

static void uart_sent(avr_irq_t* irq, uint32_t byte, void* context) {
  Chip* chip = context;
  if (same_baud(chip)) push(&chip->to_host, byte);
}

// simavr counts 11 bits to a byte, and buffers 64 of them.
static void uart_step(Chip* chip) {
  const uint32_t byte_us = 10 * 1000000 / chip->wires->baud;
  avr_uart_t* uart = chip->uart;
  uart->cycles_per_byte = byte_us * kCyclesPerUs;
  if (!used(&chip->to_board) || chip->wires->time_us % byte_us) return;
  if (((uart->input.write - uart->input.read) & (uart_fifo_fifo_size - 1)) >= kUartBytes) {
    ++chip->wires->overruns;
  } else if (same_baud(chip)) {
    avr_raise_irq(uart->io.irq + UART_IRQ_INPUT, peek(&chip->to_board, 0));
  }
  ++chip->to_board.tail;
}

void serial_connect(Chip* chip) {
  if (peripheral(chip, "usb", NULL)) {
    chip->read_ueintx = chip->avr->io[AVR_DATA_TO_IO(kUeintx)].r.c;
    chip->usb = chip->avr->io[AVR_DATA_TO_IO(kUeintx)].r.param;
    on_read(chip, kUeintx, read_ueintx);
    return;
  }
  for (avr_io_t* io = NULL; (io = peripheral(chip, "uart", io));) {
    if (((avr_uart_t*)io)->name == '0') chip->uart = (avr_uart_t*)io;
  }
  chip->uart->flags = 0;  // no console, and no sleeping
  avr_irq_register_notify(chip->uart->io.irq + UART_IRQ_OUTPUT, uart_sent, chip);
}

void serial_reset(Chip* chip) {
  chip->usb_state = kDetached;
  chip->sent_baud = 0;
  chip->sent_dtr = false;
  chip->to_board.tail = chip->to_board.head;
}

void serial_step(Chip* chip) { chip->uart ? uart_step(chip) : usb_step(chip); }
