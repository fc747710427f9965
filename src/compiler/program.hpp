#pragma once

#include <vector>

#include "ludyn/math/program/instruction.hpp"

namespace ludyn::compiler {

struct Program {
  std::vector<math::Instruction> code;
  math::ProgramSizes sizes{};
};

}  // namespace ludyn::compiler
