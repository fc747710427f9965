#pragma once

#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ludyn/cli.hpp"
#include "support/targets.hpp"

namespace ludyn::test {

struct CliResult {
  int status;
  std::string out, err;
};

/// Runs a command line in this process. Arguments are separated by spaces, with no quoting.
inline CliResult run_ludyn(const std::string& line) {
  std::istringstream arguments(line);
  std::ostringstream out;
  std::ostringstream err;
  const int status = run_cli({std::istream_iterator<std::string>(arguments), {}}, out, err);
  return {status, out.str(), err.str()};
}

/// Runs a command line with --json, expects exit status 0, and parses its output.
inline nlohmann::json run_for_json(const std::string& line) {
  const CliResult result = run_ludyn(line + " --json");
  EXPECT_EQ(result.status, 0) << result.err;
  return nlohmann::json::parse(result.out);
}

/// Expects exit status 2, an error message that contains `cause`, and no output.
inline void expect_input_error(const std::string& line, const std::string& cause) {
  const CliResult result = run_ludyn(line);
  EXPECT_EQ(result.status, 2) << line;
  EXPECT_THAT(result.err, testing::HasSubstr(cause)) << line;
  EXPECT_EQ(result.out, "") << line;
}

}  // namespace ludyn::test
