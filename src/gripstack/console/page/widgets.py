"""The few elements that the page is made of. They are plain HTML, and every text in them stays text."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from nicegui import app, ui
from nicegui.elements.mixins.text_element import TextElement


def element(tag: str, classes: str = "", **attributes: object) -> ui.element:
    """An element to put others in. In an attribute's name, `_` stands for `-`."""
    made = ui.element(tag).classes(classes)
    put(made, **attributes)
    return made


def text(tag: str, content: str = "", classes: str = "", **attributes: object) -> TextElement:
    """An element with a `text`."""
    made = TextElement(tag=tag, text=content).classes(classes)
    put(made, **attributes)
    return made


def put(target: ui.element, **attributes: object) -> None:
    """Set attributes. Only a change is sent to the browser."""
    for name, value in attributes.items():
        if target.props.get(key := name.replace("_", "-")) != value:
            target.props[key] = value


def button(label: str, on_click: Callable[[], object], classes: str = "", **attributes: object) -> TextElement:
    """One that changes only the page. For one that commands the robot, see `Controls.button`."""
    return text("button", label, classes, type="button", **attributes).on("click", on_click, [])


def on_value(target: ui.element, event: str, take: Callable[[str], object], throttle: float = 0.0) -> None:
    """Pass on what an `<input>` or a `<select>` holds after each such event."""
    target.on(event, lambda event: take(str(event.args)), js_handler="e => emit(e.target.value)", throttle=throttle)


def remembered(name: str, take: Callable[[dict[str, str]], None]) -> None:
    """Pass on the tab's own dict of that name, before the page can command. It outlasts a reload of the page."""
    ui.context.client.on_connect(lambda: take(app.storage.tab.setdefault(name, {})))


@contextmanager
def card(title: str, classes: str = "") -> Iterator[ui.element]:
    """A titled part of the page. It gives its head, which has room for controls."""
    with element("section", f"card {classes}", aria_label=title):
        with element("div", "card-head") as head:
            text("h2", title)
        with element("div", "card-body"):
            yield head


class Readout:
    """Names with their values, side by side."""

    def __init__(self) -> None:
        self._list = element("dl", "readout")
        self._values: dict[str, TextElement] = {}

    def show(self, rows: Mapping[str, str]) -> None:
        """Show these, in this order."""
        if list(rows) != list(self._values):
            self._values = {}
            with self._list.clear():
                for name in rows:
                    with element("div"):
                        text("dt", name)
                        self._values[name] = text("dd")
        for name, value in rows.items():
            self._values[name].text = value


class Question:
    """Asks within the page before a command. A dialog would cover the stop."""

    def __init__(self) -> None:
        self._box = element("div", "question", role="alert", tabindex=-1)
        self._box.visible = False

    @contextmanager
    def ask(self, words: str) -> Iterator[None]:
        """Show the question. What is made within this context is the button that says yes."""
        with self._box.clear():
            text("p", words)
            with element("div", "buttons"):
                yield
                button("Not now", self.close)
        self._box.visible = True
        self._run("box.opener = document.activeElement; box.focus()")

    def close(self) -> None:
        """Take the question away. If it has the focus, that goes back to where it came from."""
        if self._box.visible:
            self._box.visible = False
            self._run("if (box.matches(':focus-within') || !document.querySelector(':focus')) box.opener?.focus()")

    def _run(self, script: str) -> None:
        self._box.client.run_javascript(f"{{ const box = getHtmlElement({self._box.id}); {script} }}")


class Tabs:
    """Panes of which one is shown at a time: that named `current`."""

    def __init__(self) -> None:
        self.current = ""
        self._bar = element("div", "tabs")
        self._panes: dict[str, tuple[TextElement, ui.element]] = {}

    def pane(self, name: str) -> ui.element:
        """Add one."""
        with self._bar:
            tab = button(name, lambda: self.choose(name))
        self._panes[name] = tab, element("section", "pane", aria_label=name)
        self.choose(self.current or name)
        return self._panes[name][1]

    def choose(self, name: str) -> None:
        """Show this one."""
        self.current = name
        for each, (tab, pane) in self._panes.items():
            put(tab, aria_pressed=each == name)
            pane.visible = each == name

    def flag(self, name: str, tone: str) -> None:
        """Mark a tab whose pane has something that needs attention."""
        put(self._panes[name][0], data_tone=tone)
