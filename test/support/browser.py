"""A user at the console, in Debian's Chromium."""

import re
import shutil
import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from support.programs import PATIENCE, wait_for

SOFTWARE_3D = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]  # which is slow, so most tests go without
ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
LATE = "too late|stopped meanwhile|not listening|nothing is coming|not connected|until the homing has ended"
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}


def address_of(program):
    """The address that a console has printed."""

    def printed():
        assert program.process.poll() is None, program.stderr
        return re.search(r"http://\S+token=\w+", program.stdout)

    return wait_for(printed, "the console's address")[0]


@contextmanager
def chromium(draws=False):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        flags = [*ONLY_LOOPBACK, *(SOFTWARE_3D if draws else ["--disable-3d-apis", "--disable-gpu"])]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser
        browser.close()


class User:
    """One page. `troubles` has its scripts' errors, and each request that it made to anything but its console."""

    def __init__(self, browser, address, size=LAPTOP):
        self.page = page = browser.new_page(viewport=size, has_touch=size == PHONE, is_mobile=size == PHONE)
        self.troubles = []
        own = f"http://{urlsplit(address).netloc}/", "data:", "blob:"
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self.troubles.append(str(error)))
        page.on("request", lambda request: request.url.startswith(own) or self.troubles.append(request.url))
        page.goto(address)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def text(self, selector):
        """A page may reload itself at any moment after its connection has stalled."""
        from playwright.sync_api import Error

        try:
            return " ".join(self.page.locator(selector).all_inner_texts())
        except Error as error:
            if "Execution context was destroyed" not in error.message:
                raise
            return self.text(selector)

    @property
    def gist(self):
        return self.text(".top, .notice:visible, .view, .pane:visible, .panel")

    def sees(self, words, selector="body"):
        """Wait until that part of the page shows these words, or this pattern."""
        pattern = words if isinstance(words, re.Pattern) else re.compile(re.escape(words))
        return wait_for(lambda: self._later(pattern.search(self.text(selector))), lambda: f"{words}: {self.gist}")

    def reads(self, state):
        """Wait for this state at the top."""
        self.sees(re.compile(f"^{state}$"), ".state .pill")

    def command(self, name, answered, asks=None):
        """Press a button until that has its effect. On a busy computer the console refuses a command that is late.

        `asks` is the button that brings up the question which this one answers.
        """

        def done():
            if not answered() and (not pressed or re.search(LATE, self.notice)):
                self.close_notice()  # or the last refusal would be taken for the next
                if asks and not self.button(name).is_visible():
                    self.press(asks)
                pressed.append(self.press(name))
            return self._later(answered())

        pressed = []
        wait_for(done, lambda: f"{name} to work: {self.gist}")

    def close_notice(self):
        def is_closed():
            self.page.locator(".notice button").dispatch_event("click")
            return self._later(not self.notice)

        if self.notice:
            wait_for(is_closed, lambda: f"the notice to close: {self.gist}")

    def start(self, task, asks=None):
        """Start a task, and wait until its run shows."""
        before = self.page.locator(".stages").get_attribute("data-run")
        self.command(task, lambda: self.page.locator(".stages").get_attribute("data-run") != before, asks)

    def set(self, **parameters):
        if not self.page.locator(".parameters[open]").count():
            self.page.locator(".parameters summary").click()
        for name, value in parameters.items():
            field = self.page.locator(f".parameter [name={name}]")
            (field.select_option if field.evaluate("e => e.tagName") == "SELECT" else field.fill)(str(value))

    @property
    def notice(self):
        return self.text(".notice:visible p")

    def hold(self, control, until):
        """Hold a control with the mouse until something has happened, anew if the hold lapses. It stays held."""

        def held():
            if presses and until():
                return True
            if not presses or self.notice or not self.page.locator("[data-held]").count():
                presses.append(control)
                self.page.mouse.up()
                self.close_notice()
                self.button(control).hover()
                self.page.mouse.down()
            return self._later(False)

        presses = []
        wait_for(held, lambda: f"{control} to work: {self.gist}")

    def let_go(self):
        self.page.mouse.up()

    def spread_fingers(self):
        """As one does to zoom in on a phone."""
        screen = self.page.context.new_cdp_session(self.page)
        for step in range(10):
            fingers = [{"id": 0, "x": 80, "y": 620 - 8 * step}, {"id": 1, "x": 80, "y": 700 + 8 * step}]
            screen.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": fingers}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.page.wait_for_timeout(200)

    def position(self, joint):
        """As the tab Jog shows it, in degrees or mm."""
        return float(self.sees(re.compile(r"-?\d+\.\d"), f".joints li[aria-label='{joint}'] .joint-value")[0])

    def plotted(self):
        """The values of each line of the plot, once it has some."""
        lines = "chart => getElement(chart).chart?.getOption()?.series?.map(line => line.data.map(point => point[1]))"
        chart = self.page.locator(".plots .chart")
        return wait_for(lambda: self._later([line for line in chart.evaluate(lines) or () if line]), "a plot")

    def _later(self, result):
        if not result:
            self.page.wait_for_timeout(200)  # each look costs the browser some milliseconds
        return result


class Tunnel:
    """Forwards another port of this computer to a console, as `ssh -L` does. While it is not `flowing`, it is mute.

    While it is not `hearing`, only what the browser sends is held back.
    """

    def __init__(self, address):
        self._port = urlsplit(address).port
        self._server = socket.create_server(("127.0.0.1", 0))
        self.address = address.replace(f":{self._port}/", f":{self._server.getsockname()[1]}/")
        self.flowing, self.hearing = threading.Event(), threading.Event()
        self.flowing.set()
        self.hearing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.flowing.set()
        self.hearing.set()
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._server.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                for source, sink, gate in ((*ends, self.hearing), (*ends[::-1], self.flowing)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=(source, sink, gate), daemon=True).start()

    def _carry(self, source, sink, gate):
        with suppress(OSError):
            while data := source.recv(65536):
                self.flowing.wait()
                gate.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
