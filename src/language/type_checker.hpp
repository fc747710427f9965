#pragma once

#include "language/definition.hpp"
#include "language/syntax.hpp"

namespace ludyn::language {

/// Resolves the names, infers the types and builds the graphs. Throws InputError with a position.
Definition build_definition(const Source& source, const Syntax& syntax);

}  // namespace ludyn::language
