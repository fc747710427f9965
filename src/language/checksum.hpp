#pragma once

#include "language/definition.hpp"

namespace ludyn::language {

/// The CRC-32 of every member, in hexadecimal. Checkpoints store it, so it must not change.
std::string compute_definition_checksum(const Definition& rule);

}  // namespace ludyn::language
