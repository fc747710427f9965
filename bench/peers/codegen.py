"""Generates straight-line source code from a formula, for peers that compile a kernel."""

from dataclasses import dataclass, field


@dataclass
class CodeBuilder:
    """Assignments that are valid in both Python and C++ once `real` names the number type."""

    assignments: list[str] = field(default_factory=list)

    def emit_assignment(self, expression: str) -> "Value":
        name = f"t{len(self.assignments)}"
        self.assignments.append(f"{name} = {expression}")
        return Value(self, name)


@dataclass(frozen=True)
class Value:
    builder: CodeBuilder
    name: str

    def call_function(self, function: str) -> "Value":
        return self.builder.emit_assignment(f"{function}({self.name})")

    def __add__(self, other: "Value | float") -> "Value":
        return self.builder.emit_assignment(f"{self.name} + {_format_operand(other)}")

    def __mul__(self, other: "Value | float") -> "Value":
        return self.builder.emit_assignment(f"{self.name} * {_format_operand(other)}")

    def __rtruediv__(self, other: float) -> "Value":
        return self.builder.emit_assignment(f"{_format_operand(other)} / {self.name}")

    __radd__ = __add__


def _format_operand(operand: Value | float) -> str:
    # A bare literal is a double, and would widen single-precision arithmetic.
    return operand.name if isinstance(operand, Value) else f"real({operand!r})"
