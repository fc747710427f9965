"""Conversion of Python values to command-line arguments and float64 arrays."""

import keyword
import numbers
import os
from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ludyn.errors import InputError

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]


def to_identifier(name: str) -> str:
    """Converts an option or a JSON key: "--lead-eta" to "lead_eta", "lambda" to "lambda_"."""
    name = name.lstrip("-").lower().replace("-", "_")
    return name + "_" if keyword.iskeyword(name) else name


def is_string_or_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def is_sequence(value: object) -> bool:
    """Whether `value` is an ordered iterable other than a string or a 0-dimensional array."""
    return (
        isinstance(value, Iterable)
        and not (is_string_or_path(value) or isinstance(value, Mapping | Set))
        and getattr(value, "ndim", 1) > 0
    )


def format_argument(value: Any, name: str, separators: str = ";,") -> str:
    """Formats a number exactly, a list as "0.1,0.2", and a profile as "0.8,0.2;0.5,0.5"."""
    if is_string_or_path(value):
        return os.fsdecode(value)
    if is_sequence(value) and separators:
        items = list(value)
        if any(map(is_sequence, items)) and separators[0] == ";":
            return ";".join(format_argument(item, name, ",") for item in items)
        return ",".join(format_argument(item, name, "") for item in items)
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return str(value)
    if hasattr(value, "__float__") and not (isinstance(value, bool) or is_sequence(value)):
        return repr(float(value))
    raise TypeError(f"{name} has a {type(value).__name__} where it requires a number or a string")


def encode_argument(text: str, name: str) -> bytes:
    if "\0" in text:
        raise InputError(f"{name} is {text!r}, but must not contain a null character")
    return os.fsencode(text)


def to_float_array(value: Any, name: str) -> FloatArray:
    """Converts nested lists or an array of real numbers to float64 in C order."""
    parts = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(part, np.ndarray) and np.any(getattr(part, "mask", False)) for part in parts):
        raise InputError(f"{name} has masked entries, but every entry requires a value")
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} has lists of unequal shapes, but must be rectangular") from None
    try:
        if array.dtype.kind in "biufO":
            return np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must contain real numbers: {error}") from None
    raise InputError(f"{name} has dtype {array.dtype}, but must contain real numbers")
