import pytest

from avr.conftest import avr_compiler  # noqa: F401
from bringup.workshop import Workshop


@pytest.fixture
def workshop(tmp_path_factory, monkeypatch, capsys):
    """Builds a simulated robot, by default JINZU."""
    built = []

    def build(truth="jinzu", **options):
        built.append(Workshop(truth, tmp_path_factory.mktemp("ports"), monkeypatch, capsys, **options))
        return built[-1]

    yield build
    for shop in built:
        shop.close()
