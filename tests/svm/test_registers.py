"""The tile's sums stay in registers. If LLVM spills one, a fit takes four times as long."""

import os
import re
import subprocess
import sys

import pytest

from svmlab.svm.runtime import cpu

# Compiles and never runs, so this processor need not have the instructions.
ASSEMBLY = """
import numba, numpy as np
from svmlab.svm.kernel import dense
from svmlab.svm.kernel.formula import Destination, KernelFormula
routine = dense._multiply
dense._multiply = lambda *arguments: routine.compile(tuple(map(numba.typeof, arguments)))
rows = dense.Operand(np.zeros((9, 40), np.int32), np.zeros(9, np.int32), np.arange(9))
dense.multiply(rows, rows, 2, KernelFormula(), Destination.storing(np.zeros((9, 9), np.float32)))
print(*routine.inspect_asm().values())
"""


@pytest.mark.slow
@pytest.mark.skipif("sse2" not in cpu.FEATURES, reason="reads x86 assembly")
@pytest.mark.parametrize(
    "name, features",
    [("haswell", "+avx2,+fma"), ("znver3", "+avx2,+fma"), ("znver4", "+avx512bw,+avx512vnni")],
)
def test_the_integer_tile_spills_nothing(name, features, tmp_path):
    target = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    env = os.environ | target | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assembly = subprocess.check_output([sys.executable, "-c", ASSEMBLY], env=env, text=True)
    blocks = re.split(r"\n\.?LBB|\n\tj", assembly)
    loops = [block for block in blocks if len(re.findall("vpmaddwd|vpdpwssd", block)) >= 12]
    assert loops
    assert not re.findall(r".*mm.*%rsp.*|.*%rsp.*mm.*", "\n".join(loops))
