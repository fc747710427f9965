// Conversions between the library's arrays and NumPy's.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <filesystem>

#include "ludyn/formats.hpp"

namespace ludyn::python {

namespace nb = nanobind;

using Float64Array = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

Array copy_array(const Float64Array& view);

/// Returns the dicts (arrays, texts). NumPy takes ownership of the arrays' memory.
nb::tuple convert_to_python(Archive archive);

/// Each value of `arrays` must hold float64 or int64 in C order.
Archive copy_archive(const nb::dict& arrays, const nb::dict& texts);
void save_archive(const nb::dict& arrays, const nb::dict& texts, const std::filesystem::path& path);

/// Invalid UTF-8, which file names may contain, becomes U+FFFD.
nb::str decode_utf8(std::string_view bytes);

}  // namespace ludyn::python
