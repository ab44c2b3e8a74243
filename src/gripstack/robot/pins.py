"""What the pins of each supported Arduino can do, in Arduino's own numbering."""

from dataclasses import dataclass

from gripstack.link.messages import Model

Pin = int | str  # 9, "D9" or "A0"


@dataclass(frozen=True)
class Pinout:
    """One model's pins, by their digital numbers."""

    model: Model
    usable: frozenset[int]  # without the serial port's
    analog: tuple[int, ...]  # A0, A1, ...
    pwm: frozenset[int]  # on a 16-bit timer, which gives the MD10C its 20 kHz
    interrupt: frozenset[int]  # external or pin-change: for encoders and echoes

    def number(self, pin: Pin) -> int:
        """The digital number of a pin as it is printed on the board."""
        text = str(pin).upper()
        digits = text[1:] if text[:1] in "AD" else text
        if digits.isdecimal():
            index = int(digits)
            if text[0] == "A" and index < len(self.analog):
                return self.analog[index]
            if text[0] != "A" and index in self.usable:
                return index
        raise ValueError(f"a {self.model.name.title()} has no free pin {pin}")

    def label(self, number: int) -> str:
        """A pin's name on the board."""
        return f"A{self.analog.index(number)}" if number >= self.analog[0] else f"D{number}"


PINOUTS = {
    "leonardo": Pinout(
        Model.LEONARDO,
        usable=frozenset(range(17)) | frozenset(range(18, 24)),  # 14 to 16 are on the ICSP header
        analog=(18, 19, 20, 21, 22, 23, 4, 6, 8, 9, 10, 12),
        pwm=frozenset({5, 9, 10, 11}),
        interrupt=frozenset({0, 1, 2, 3, 7, 8, 9, 10, 11, 14, 15, 16}),
    ),
    "uno": Pinout(
        Model.UNO,
        usable=frozenset(range(2, 20)),
        analog=tuple(range(14, 20)),
        pwm=frozenset({9, 10}),
        interrupt=frozenset(range(2, 20)),
    ),
    "mega": Pinout(
        Model.MEGA,
        usable=frozenset(range(2, 70)),
        analog=tuple(range(54, 70)),
        pwm=frozenset({2, 3, 5, 6, 7, 8, 11, 12, 44, 45, 46}),
        interrupt=frozenset({2, 3, 10, 11, 12, 13, 18, 19, 20, 21, 50, 51, 52, 53}) | frozenset(range(62, 70)),
    ),
}
