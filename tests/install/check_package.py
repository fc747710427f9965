"""Checks an installed package: without CUDA, or, with `--cuda`, using NVIDIA's wheels."""

import sys
from pathlib import Path

import ludyn


def find_loaded_paths(library):
    lines = Path("/proc/self/maps").read_text().splitlines()
    return {Path(line.split(maxsplit=5)[-1]) for line in lines if library in line}


package = Path(ludyn.__file__).parent
assert package.is_relative_to(sys.prefix)
assert "def simulate(" in (package / "commands.pyi").read_text()
assert (package / "py.typed").exists()

result = ludyn.simulate("prisoners-dilemma", time=100, n=10)
assert (result.nash_gap < 1e-20).all()
assert not find_loaded_paths("libcudart")

if "--cuda" in sys.argv:
    assert "registers" in ludyn.kernel("siege", time=1).log
    for library in ("libcudart", "libnvrtc.", "libnvrtc-builtins"):
        assert {path.is_relative_to(sys.prefix) for path in find_loaded_paths(library)} == {True}, (
            library
        )
else:
    assert "ludyn[cuda]" in ludyn.devices().why_no_gpu
    # The batch is large enough that the automatic back end would select a GPU.
    assert ludyn.simulate("sato", time=100, n=1e6, arrays=False).backend == "cpu"
