"""Disassemble typical CUDA kernels without a GPU, and predict their throughput on an H100.

Requires nvdisasm on the PATH, from the CUDA toolkit or conda-forge's cuda-nvdisasm.
docs/benchmark.md explains the columns.
"""

import argparse
import json
import math
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RUNS = [
    "harmonic:2x2x2 --dynamics ftrl --steps 1000",
    "harmonic:2x2x2 --dynamics ftrl+ --steps 1000",
    "harmonic:3x3 --dynamics ftrl+ --steps 1000",
    "harmonic:3x3 --dynamics ftrl+ --steps 1000 --regularizer euclidean",
    "harmonic:8x8 --dynamics ftrl+ --steps 1000",
    "harmonic:16x16 --dynamics ftrl+ --steps 1000",
    "harmonic:32x32 --dynamics ftrl+ --steps 1000",
    "harmonic:64x64 --dynamics ftrl+ --steps 1000",
    "harmonic:3x3 --time 100",
    "harmonic:3x3 --time 100 --for recurrence --radius 0.1",
    "harmonic:3x3 --time 100 --for volume",
]

# An instruction belongs to the first unit whose pattern matches its opcode.
UNITS = {
    "special": r"MUFU",
    "tensor": r"[DH]MMA",
    "fp64": r"D(ADD|MUL|FMA|SETP|MNMX)|(F2F|F2I|I2F|FRND).*F64",
    "fp32": r"F(ADD|MUL|FMA|SET|SEL|MNMX|CHK|RND|2I)|I2F",
    "memory": r"U?LD|ST|ATOM|RED|SHFL",
    "control": r"BRA|BRX|BSSY|BSYNC|BREAK|BAR|CALL|RET|EXIT|WARPSYNC|YIELD|NOP|DEPBAR",
    "int/move": r"",
}
MULTIPLY_ADDS = {"f32": r"F(FMA|MUL)", "f64": r"D(FMA|MUL)"}
EXPONENTIALS = r"MUFU\.EX2"
RECIPROCALS = r"MUFU\.RCP"

# H100: 132 multiprocessors at 1.755 GHz. Widths are results per cycle per multiprocessor.
CYCLES_PER_SECOND = 132 * 1.755e9
ISSUE_WIDTH = 128
UNIT_WIDTHS = {"fp64": 64, "memory": 32, "special": 16}
# From 4096 f16 and 128 f64 multiply-adds per cycle, at 64 and 16 per thread and instruction.
TENSOR_WIDTHS = {"f32": 64, "f64": 8}
TENSOR_GROUP_SIZE = 4  # threads per trajectory, if one warp holds it


@dataclass(frozen=True)
class Loop:
    first: int
    last: int
    opcodes: list[str]

    def count_opcodes(self, pattern: str) -> int:
        return sum(re.match(pattern, opcode) is not None for opcode in self.opcodes)

    def count_by_unit(self) -> Counter[str]:
        return Counter(
            next(unit for unit, pattern in UNITS.items() if re.match(pattern, opcode))
            for opcode in self.opcodes
        )

    def encloses(self, other: "Loop") -> bool:
        return self is not other and self.first <= other.first and other.last <= self.last


def find_loops(disassembly: str) -> list[Loop]:
    """Return loops, each from a label to the last branch back to it, sorted by end index."""
    opcodes: list[str] = []
    labels: dict[str, int] = {}
    ends: dict[int, int] = {}
    for line in disassembly.splitlines():
        if label := re.match(r"(\.L_\w+):", line):
            labels[label[1]] = len(opcodes)
        elif instruction := re.match(r"\s+/\*\w+\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)", line):
            opcodes.append(instruction[1])
            if (branch := re.search(r"\bBRA\b.*`\((\S+)\)", line)) and branch[1] in labels:
                ends[labels[branch[1]]] = len(opcodes)
    loops = [Loop(first, last, opcodes[first:last]) for first, last in ends.items()]
    return sorted(loops, key=lambda loop: loop.last)


def find_step_loop(loops: list[Loop], report: dict[str, Any], precision: str) -> tuple[str, Loop]:
    """Return the first loop that evaluates the full field, else a large game's matrix product."""
    shape = report["shape"]
    field = sum(math.prod(shape) // actions * (actions - 1) for actions in shape)
    has_division = report["least_work"]["reciprocals"] > 0
    multiply_adds = MULTIPLY_ADDS[precision]
    for loop in loops:
        if loop.count_opcodes("STS") > 0 and loop.count_opcodes("LDS|BAR") == 0:
            continue  # it fills the f64 kernel's table of exponentials
        if loop.count_opcodes(UNITS["tensor"]) > 0 and loop.count_opcodes(RECIPROCALS) > 0:
            is_shared = loop.count_opcodes("BAR") > 0
            return "nested" if is_shared or any(map(loop.encloses, loops)) else "tensor", loop
        is_normalized = loop.count_opcodes(RECIPROCALS) > 0 or not has_division
        if loop.count_opcodes(multiply_adds) >= field and is_normalized:
            return "nested" if any(map(loop.encloses, loops)) else "step", loop

    # Require loads too, to exclude loops that only evaluate a polynomial.
    def count_loaded_products(loop: Loop) -> int:
        return min(loop.count_opcodes(multiply_adds), loop.count_opcodes(r"LD[GS]"))

    innermost = [loop for loop in loops if not any(map(loop.encloses, loops))]
    return "product", max(innermost, key=count_loaded_products)


def count_steps_per_iteration(loop: Loop, work: dict[str, float], precision: str) -> float:
    """Return the steps, or units of time, per iteration of the possibly unrolled `loop`."""
    if loop.count_opcodes(UNITS["tensor"]) > 0:
        # Each thread of a group computes every reciprocal.
        return loop.count_opcodes(RECIPROCALS) / work["reciprocals"] / TENSOR_GROUP_SIZE
    executed = {
        "multiply_adds": loop.count_opcodes(MULTIPLY_ADDS[precision]),
        "exponentials": loop.count_opcodes(EXPONENTIALS),
        "reciprocals": loop.count_opcodes(RECIPROCALS),
    }
    return min(count / work[kind] for kind, count in executed.items() if count and work[kind])


def predict_throughput(loop: Loop, work: dict[str, float], precision: str) -> list[str]:
    """Return the stall-free rate, its bottleneck and its fraction of the special-unit peak."""
    units = loop.count_by_unit()
    cycles = {"issue": len(loop.opcodes) / ISSUE_WIDTH}
    cycles |= {unit: units[unit] / width for unit, width in UNIT_WIDTHS.items()}
    if units["tensor"] > 0:
        cycles["tensor"] = units["tensor"] / TENSOR_WIDTHS[precision]
        # These threads load distinct addresses, so 16 bytes take four cycles.
        cycles["memory"] += 3 * loop.count_opcodes(r"LD[GS]\S*\.128") / UNIT_WIDTHS["memory"]
    bound = max(cycles, key=cycles.__getitem__)
    rate = CYCLES_PER_SECOND / cycles[bound] * count_steps_per_iteration(loop, work, precision)
    special_count = work["exponentials"] + work["reciprocals"]
    fraction = rate * special_count / (CYCLES_PER_SECOND * UNIT_WIDTHS["special"])
    return [f"{rate:.2e}", bound, f"{fraction:.0%}" if precision == "f32" and special_count else ""]


def run_command(command: list[str]) -> str:
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{process.stderr}")
    return process.stdout


def analyze_kernel(program: str, run: str, precision: str, architecture: str) -> list[str]:
    with tempfile.TemporaryDirectory() as directory:
        cubin = str(Path(directory) / "kernel.cubin")
        options = ["--precision", precision, "--arch", architecture, "--out", cubin, "--json"]
        report = json.loads(run_command([program, "kernel", *shlex.split(run), *options]))
        disassembly = run_command(["nvdisasm", "--print-code", cubin])
    # A thread group's module also has a kernel that arranges its tables.
    disassembly = disassembly.partition("\n.text.advance_states:")[2].partition("\n.text.")[0]
    log = report["log"].partition("Function properties for advance_states")[2]
    kind, loop = find_step_loop(find_loops(disassembly), report, precision)
    units, work = loop.count_by_unit(), report["least_work"]
    return [
        run,
        precision,
        re.findall(r"Used (\d+) registers", log)[0],
        re.findall(r"(\d+) bytes spill stores", log)[0],
        f"{report['seconds']:.1f}",
        kind,
        *(str(units[unit]) for unit in UNITS),
        # An inner loop's trip count is not known statically.
        *([""] * 3 if kind == "nested" else predict_throughput(loop, work, precision)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=RUNS, help="quoted options of `ludyn kernel`")
    parser.add_argument("--program", default="build/ludyn")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--precision", choices=MULTIPLY_ADDS, help="by default, both")
    arguments = parser.parse_args()
    for tool in (arguments.program, "nvdisasm"):
        if shutil.which(tool) is None:
            parser.error(f"{tool} is not an executable on the PATH; see --help")

    precisions = [arguments.precision] if arguments.precision else list(MULTIPLY_ADDS)
    header = ["run", "", "registers", "spilled", "compile/s", "loop", *UNITS]
    rows = [[*header, "predicted/s", "bound", "of special"]]
    for run in arguments.runs:
        rows += [analyze_kernel(arguments.program, run, p, arguments.arch) for p in precisions]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(f"Instructions per loop iteration, for {arguments.arch}.")
    print("The last three columns are PREDICTIONS for an H100. Nothing was run on a GPU.\n")
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


if __name__ == "__main__":
    main()
