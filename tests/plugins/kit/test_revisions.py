"""Python has changed its idea of the names that a function uses, and models outlive it."""

import lcplug

SOURCE = """import lcplug
LAG=0.25; real=3; K=(1,2)
def helper(x): return x*LAG
def f(c):
    return [helper(x) for x in K] + [c.real]
lcplug.register(f, role="detrender")
"""


def test_registered_code_answers_to_the_checksum_that_each_python_gave_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (file := tmp_path / "old.py").write_text(SOURCE)
    lcplug.load_plugin(file)
    # Release 0.1.0 gave these on Python 3.11, 3.13 and 3.14.
    for revision in (548213376, 6250623, 1342836501):
        assert lcplug.provided("detrenders", "f", revision) is lcplug.provided("detrenders", "f")
