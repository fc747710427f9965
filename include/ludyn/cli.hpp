#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace ludyn {

/// Runs the command line; `arguments` excludes the program's name. Returns the exit status: 0
/// success, 1 a run or a check failed, 2 invalid usage or input, 130 interrupted, 143 terminated.
int run_cli(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err);

}  // namespace ludyn
