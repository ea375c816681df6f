import subprocess
import sys
from pathlib import Path

WARM_THEN_CLUSTER = """
import gc, tempfile
from numba.core.dispatcher import Dispatcher
from ldatransforms.clustering.revising import revise
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import append
from ldatransforms.clustering.warming import warm_up
from tests.clustering.streams import HYBRID, batch_of, stream

def versions():
    kernels = (each for each in gc.get_objects() if type(each) in kinds)
    return {(each.__name__, key) for each in kernels for key in each.overloads}

kinds = Dispatcher.__subclasses__()
with tempfile.TemporaryDirectory() as scratch:
    state = ClusterState(HYBRID, scratch)
    append(state, batch_of(stream(200)))
    before = versions()
    warm_up()
    warm = versions()
    revise(state, 2)
    print(len(warm - before), sorted(name for name, _ in versions() - warm))
"""


def test_warming_up_compiles_every_kernel_that_a_revision_of_one_slice_calls():
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", WARM_THEN_CLUSTER], cwd=root, text=True)
    compiled, missed = output.split(maxsplit=1)
    assert int(compiled) > 10
    assert missed.strip() == "[]"
