"""The commands that scan.py times."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

MIRROR_PROX = "--dynamics ftrl+"
BOTH_PRECISIONS = ("f64", "f32")


@dataclass(frozen=True)
class Case:
    """A command without its batch size, which is the value of `batch_option`."""

    command: str
    work: int  # steps or units of time, summed over the trajectories of one batch item
    precisions: tuple[str, ...] = ("f64",)
    batch_option: str = "-n"

    @property
    def min_batch_size(self) -> int:
        return 64 if self.batch_option == "-n" else 2

    def format_command(self, batch_size: int, backend: str) -> str:
        return f"{self.command} {self.batch_option} {batch_size} --backend {backend}"


def _make_discrete_case(command: str, steps: int = 1000, has_f32: bool = False) -> Case:
    return Case(f"{command} --steps {steps}", steps, BOTH_PRECISIONS[: 1 + has_f32])


def _make_flow_case(command: str, time: int = 100, has_f32: bool = False) -> Case:
    return Case(f"{command} --time {time}", time, BOTH_PRECISIONS[: 1 + has_f32])


def _make_population_case(case: Case, start_count: int) -> Case:
    command = f"{case.command} -n {start_count}"
    return Case(command, case.work * start_count, case.precisions, "--games")


def _generate_shape_cases() -> Iterator[Case]:
    square_shapes = [f"{size}x{size}" for size in (2, 3, 5, 8, 10, 12, 16, 32, 64, 128)]
    for shape in [*square_shapes, "2x2x2", "4x4x4", "8x8x8", "16x16x16", "3x3x3x3"]:
        yield _make_discrete_case(f"simulate harmonic:{shape} {MIRROR_PROX}", has_f32=True)
    for shape, steps in [("256x256", 200), ("1000x1000", 50)]:
        yield _make_discrete_case(f"simulate harmonic:{shape} {MIRROR_PROX}", steps, has_f32=True)
    for player_count in (6, 10):
        yield _make_discrete_case(f"simulate harmonic:{'x'.join('2' * player_count)} {MIRROR_PROX}")
    for shape in ("2x2x2", "3x3", "10x10", "64x64"):
        yield _make_flow_case(f"simulate harmonic:{shape}", has_f32=True)


def _generate_experiment_cases() -> Iterator[Case]:
    yield _make_flow_case("recurrence sato --radius 0.1 --start shahshahani", has_f32=True)
    yield _make_flow_case("recurrence sato --radius 0.2,0.1,0.05,0.02,0.01")
    yield _make_flow_case("recurrence harmonic:2x2x2 --radius 0.01", has_f32=True)
    yield _make_flow_case("recurrence harmonic:5x5 --radius 0.2")
    yield _make_flow_case("volume sato --radius 1", 20, has_f32=True)
    yield _make_flow_case("volume harmonic:5x5 --radius 0.3", 20)
    yield _make_discrete_case(f"volume harmonic:3x3 {MIRROR_PROX} --radius 0.2")
    yield _make_discrete_case(f"rates harmonic:3x3 {MIRROR_PROX}")
    yield _make_flow_case("converge potential:5x5 --gap 1e-6", 1000)
    yield _make_flow_case("section sato --plane -1,1,0;1,-1,0 --crossings 20")
    plane = f"1,-1{',0' * 14};0{',0' * 15}"
    yield _make_flow_case(f"section harmonic:16x16 --plane {plane} --crossings 20")
    for shape in ("3x3", "10x10", "50x50"):
        yield _make_flow_case(f"lyapunov harmonic:{shape} --exponents 2")
    for sweep in (
        _make_flow_case("sweep sato --over discount=0:0.2:16 --for lyapunov"),
        _make_discrete_case(f"sweep harmonic:3x3 --over eta=0.01:1:16 {MIRROR_PROX}"),
    ):
        yield replace(sweep, work=16 * sweep.work)


def _generate_population_cases() -> Iterator[Case]:
    for shape in ("3x3", "5x5", "10x10", "50x50"):
        case = _make_discrete_case(f"simulate random:{shape} {MIRROR_PROX}", has_f32=True)
        yield _make_population_case(case, 1)
    for shape, steps in [("10x10", 1000), ("50x50", 1000), ("300x300", 100)]:
        case = _make_discrete_case(f"simulate random:{shape} {MIRROR_PROX}", steps)
        yield _make_population_case(case, 100)
    for shape, start_count in [("3x3", 1), ("3x3", 10), ("10x10", 1)]:
        case = _make_flow_case(f"converge random:{shape} --gap 1e-6", 1000)
        yield _make_population_case(case, start_count)


def _generate_option_cases() -> Iterator[Case]:
    for shape in ("3x3", "10x10", "50x50"):
        command = f"simulate harmonic:{shape} --dynamics ftrl"
        yield _make_discrete_case(command, has_f32=shape == "3x3")
        for option in ("--feedback bandit", "--noise 0.1"):
            yield _make_discrete_case(f"{command} {option}")
    command = f"simulate harmonic:3x3 {MIRROR_PROX}"
    for steps in (10, 100, 100_000):
        yield _make_discrete_case(command, steps, has_f32=True)
    for option in ("--out scan.npz", "--record-every 10"):
        yield _make_discrete_case(f"{command} {option}")
    yield _make_discrete_case(f"simulate harmonic:2x2x2 {MIRROR_PROX}", 100_000, has_f32=True)
    for shape in ("3x3", "10x10"):
        for name in ("euclidean", "log-barrier", "tsallis:0.5", "tsallis:0.8", "tsallis:1.5"):
            command = f"simulate harmonic:{shape} {MIRROR_PROX} --regularizer {name}"
            yield _make_discrete_case(command, has_f32=shape == "3x3")
    for name in ("entropy", "euclidean", "tsallis:0.5", "tsallis:1.3"):
        yield _make_flow_case(f"simulate sato --regularizer {name}")


def _generate_written_rule_cases() -> Iterator[Case]:
    for shape in ("3x3", "10x10", "64x64"):
        command, has_f32 = f"simulate harmonic:{shape} --dynamics", shape != "10x10"
        for rule in ("optimistic-gradient", "regret-matching+"):
            yield _make_discrete_case(f"{command} {rule}", has_f32=has_f32)
        yield _make_flow_case(f"{command} logit", 20, has_f32)
        # In a list, a built-in name selects its written form.
        yield _make_discrete_case(f"{command} mirror-prox,mirror-prox", has_f32=has_f32)
    yield _make_discrete_case("simulate harmonic:256x256 --dynamics regret-matching+", 200)
    for shape, rule in [("3x3", "smith"), ("10x10", "bnn")]:
        yield _make_flow_case(f"simulate harmonic:{shape} --dynamics {rule}", 20)
    yield _make_flow_case("lyapunov harmonic:3x3 --dynamics logit --exponents 2", 20)
    case = _make_discrete_case("simulate random:3x3 --dynamics regret-matching+,fictitious-play")
    yield _make_population_case(case, 1)


def list_cases() -> list[Case]:
    """Return one case for each command and precision."""
    cases = [
        *_generate_shape_cases(),
        *_generate_experiment_cases(),
        *_generate_population_cases(),
        *_generate_option_cases(),
        *_generate_written_rule_cases(),
    ]
    return [
        replace(case, command=f"{case.command} --precision {precision}", precisions=(precision,))
        for case in cases
        for precision in case.precisions
    ]
