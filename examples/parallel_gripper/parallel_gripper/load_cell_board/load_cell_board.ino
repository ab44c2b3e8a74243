#include <GripstackAvrIo.h>

#include "load_cell_board.h"

gripstack::AvrSystem avr;
gripstack::AvrIoPins pins;
LoadCellBoard board(avr, pins);

void setup() { board.begin(avr.begin()); }
void loop() { board.poll(); avr.poll(); }
