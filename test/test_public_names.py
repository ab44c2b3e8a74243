"""Each public name has an example in its docstring, which runs."""

import doctest
import inspect
import pkgutil

import pytest

import gripstack
from gripstack import plugin

NAMES = {name: getattr(gripstack, name) for name in gripstack.__all__}
NAMES |= {name: each for name, each in vars(plugin).items() if getattr(each, "__module__", "") == plugin.__name__}
# Aliases of types have no docstring of their own. The example of this name shows each in use.
SHOWN_BY = {
    "Pin": "BoardSpec",
    "Steps": "service",
    **dict.fromkeys(("U8", "U16", "U32", "I16", "I32", "F32"), "record"),
}


def examples(name):
    """Those of a name and of its members."""
    thing = NAMES[name]
    names = {"gripstack": gripstack, **(vars(plugin) if hasattr(plugin, name) else {})}
    return [test for test in doctest.DocTestFinder().find(thing, name, globs=names) if test.examples]


def needs_a_rig(name):
    return any(
        "simulate(" in each.source or "connect(" in each.source for test in examples(name) for each in test.examples
    )


OWN = [name for name in NAMES if name not in SHOWN_BY]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] if needs_a_rig(name) else []) for name in OWN]
)
def test_its_example_runs(name, request):
    tests = examples(name)
    assert any(test.name == name for test in tests), f"the docstring of {name} has no example"
    if name == "connect":
        request.getfixturevalue("probe")  # for its private domain
        request.getfixturevalue("programs")("up", "jinzu", "--sim")
        tests += doctest.DocTestFinder().find(gripstack.script.running_rig, globs={"gripstack": gripstack})
    runner = doctest.DebugRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in tests:
        assert not any(doctest.SKIP in each.options for each in test.examples)
        runner.run(test)


@pytest.mark.parametrize("name", SHOWN_BY)
def test_an_alias_is_shown_in_use(name):
    assert name in inspect.getdoc(NAMES[SHOWN_BY[name]])


def test_type_checkers_see_the_same_names():
    source = inspect.getsource(gripstack)
    for name in gripstack.__all__:
        (line,) = (
            line
            for line in source.splitlines()
            if line.startswith("    from ") and name in line.replace(",", "").split()[3:]
        )
        assert pkgutil.resolve_name(f"{line.split()[1]}:{name}") is NAMES[name]
