import json

import pytest


@pytest.fixture
def export(run):
    """Export into `out`, which must succeed. Gives the result."""

    def export(arguments, output="out"):
        status, out, err = run(f"bag export {arguments} -o {output} --json")
        assert status == 0, err
        return json.loads(out)

    return export


@pytest.fixture
def refusal(run, tmp_path):
    """The one line with which an export ends, leaving nothing."""

    def refusal(arguments, status=2):
        before = set(tmp_path.rglob("*"))
        ended, out, err = run(f"bag export {arguments} -o out")
        assert (ended, out, err.count("\n")) == (status, "", 1), err
        assert set(tmp_path.rglob("*")) == before
        return err

    return refusal
