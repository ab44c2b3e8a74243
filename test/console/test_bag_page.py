"""`gripstack console --bag`, on a computer without ROS, and who can reach any console."""

import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
from http.client import HTTPConnection
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from gripstack.errors import GripstackError
from support.browser import address_of
from support.tools import lacking

pytestmark = pytest.mark.slow
PICK = Path(__file__).parents[1] / "stored/v1/bags/pick"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


@pytest.fixture
def console(has_console, programs, tmp_path):
    (tmp_path / "rclpy.py").write_text("raise ImportError('this computer has no ROS')")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    return programs("console", "--bag", PICK, "--port", 0, env={**os.environ, "PYTHONPATH": paths}, cwd=tmp_path)


def orange(user):
    """Where the 3D view has the fingers' colour."""
    from PIL import Image

    user.page.wait_for_function("!getElement(document.querySelector('.scene')).view.drawing")
    red, green, blue = np.array(Image.open(BytesIO(user.page.locator(".view").screenshot())).convert("RGB"), int).T
    return (red > green + 40) & (green > blue + 40)


def test_a_bag_of_the_first_release_is_looked_through_and_nothing_commands(console, visit):
    user = visit(address_of(console), draws=True)
    user.sees("Fold", ".lanes")
    assert not user.page.locator(".stop, .held, .tasks, .record").count()
    user.press("Joints")
    at_first, before = user.position("j8"), orange(user)
    assert before.sum() > 300

    user.page.get_by_role("slider").press("End")
    user.sees("0:04.7 / 0:04.7", ".clock")
    assert (at_first, user.position("j8")) == (0, -91.3)
    assert (orange(user) != before).sum() > 300
    assert len(user.plotted()[0]) > 50 and "broken" not in user.text(".panel")

    user.press("Homing")
    user.reads("Homing")
    user.press("Tasks")
    user.sees("Absent", ".run-head")  # its node was not heard until later
    user.press("Play")
    user.sees("Fold", ".stages")
    assert console.ctrl_c() == 0 and "Traceback" not in console.stderr


def test_it_answers_only_its_own_pages_with_the_token_and_only_on_loopback(console, tmp_path):
    address = urlsplit(address_of(console))
    token = address.query.removeprefix("token=")

    def ask(path, method="GET", **headers):
        connection = HTTPConnection("127.0.0.1", address.port)
        connection.request(method, path, headers=headers)
        return connection.getresponse()

    page = ask(ask(f"/?{address.query}").headers["Location"])
    assert page.status == 200 and "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    socket_path = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
    assert ask(f"/{token}{socket_path}", **UPGRADE, Origin=f"http://{address.netloc}").status == 101
    assert ask(f"/{token}/", Host="localhost:9000").status == 200  # a tunnel's

    for path in ("/", "/?token=", f"/?token={token[:-1]}", f"/{token[:-1]}/", f"/{token}0/", "/mesh/0", socket_path):
        assert ask(path).status == ask(path, **UPGRADE).status == 403, path
    for foreign in (
        {"Host": f"robot.example:{address.port}"},
        {"Host": "robot.example", "Origin": "http://robot.example"},
        {"Host": "192.0.2.1"},
        {"Origin": "http://robot.example"},
        {"Origin": f"http://127.0.0.1:{address.port + 1}"},
        {"Origin": "null"},
    ):
        assert ask(f"/{token}/", **foreign).status == ask(f"/{token}{socket_path}", **UPGRADE, **foreign).status == 403

    for path in ("rclpy.py", "mesh/0", "mesh/-1", "mesh/../../rclpy.py", f"mesh/{PICK}/metadata.yaml", "docs"):
        assert ask(f"/{token}/{path}").status == 404, path
    assert ask(f"/{token}/stop", "POST").status == 404
    assert {ask(f"/{token}/").status for _ in range(21)} == {200}  # a page that has gone does not count
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", address.port))
    assert token not in console.stderr and token not in Path(f"/proc/{console.process.pid}/cmdline").read_text()
    assert {path.name for path in tmp_path.iterdir()} <= {"rclpy.py", "__pycache__"}


def test_a_port_that_is_in_use_is_passed_over_unless_it_was_named(has_console, monkeypatch):
    from gripstack.console import server

    with server.listen(0, network=False) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(server, "FIRST_PORT", port)
        with server.listen(None, network=False) as another:
            assert another.getsockname()[1] > port
        with pytest.raises(GripstackError, match=f"port {port}, since it is in use"):
            server.listen(port, network=False)


ASKING = """
import json, sys
from http.client import HTTPConnection
for path, headers in json.loads(sys.argv[2]):
    connection = HTTPConnection(sys.argv[1])
    connection.request("GET", path, headers=headers)
    print(connection.getresponse().status)
"""


def test_with_network_another_computer_reaches_it_but_only_with_the_token_and_by_its_own_name(has_console, programs):
    if os.geteuid() or not shutil.which("ip"):
        lacking("needs root and iproute2, to make network namespaces")
    two_hosts = runpy.run_path(str(Path(__file__).parents[1] / "ros/two_hosts.py"))
    with two_hosts["hosts"]() as (robot, desk, _):
        command = sys.executable, "-m", "gripstack", "console", "--bag", PICK, "--network"
        console = programs.start("ip", "netns", "exec", robot, *command)
        address = urlsplit(address_of(console))
        token = address.query.removeprefix("token=")
        page, socket_path = f"/{token}/", "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
        let_in = [(page, {}), (page, {"Host": address.netloc}), (f"/{token}{socket_path}", UPGRADE)]
        kept_out = [("/", {}), (f"/{token[:-1]}/", {}), (socket_path, UPGRADE)]
        for foreign in ({"Host": "robot.example"}, {"Host": two_hosts["DESK"]}, {"Origin": "http://robot.example"}):
            kept_out += [(page, foreign), (f"/{token}{socket_path}", UPGRADE | foreign)]
        asking = sys.executable, "-c", ASKING, f"{two_hosts['ROBOT']}:{address.port}", json.dumps(let_in + kept_out)

        statuses = subprocess.check_output(["ip", "netns", "exec", desk, *asking], text=True).split()

        assert statuses == ["200", "200", "101"] + ["403"] * len(kept_out)
        console.process.terminate()
        assert console.wait() == 0 and "Traceback" not in console.stderr
