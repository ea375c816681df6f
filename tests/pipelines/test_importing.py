import sys

import pytest

from pipelines.importing import importing


def test_the_modules_are_there_afterwards_and_the_interpreter_is_as_it_was(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("import time\ntime.sleep(0.05)\nDONE = True")
    monkeypatch.syspath_prepend(tmp_path)
    usual = sys.getswitchinterval()
    with pytest.raises(KeyError), importing("slow_module"):
        raise KeyError
    assert sys.modules.pop("slow_module").DONE
    assert sys.getswitchinterval() == pytest.approx(usual, rel=0.01)


def test_an_import_that_fails_is_raised():
    with pytest.raises(ModuleNotFoundError), importing("no_such_module"):
        pass
