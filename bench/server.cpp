// Runs many ludyn command lines in one process, so that CUDA starts once. Each input line is a JSON
// array of arguments, and each output line is a JSON object with that command's outcome.

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ludyn/cli.hpp"

int main() try {
  using Json = nlohmann::json;
  for (std::string line; std::getline(std::cin, line);) {
    const auto arguments = Json::parse(line).get<std::vector<std::string>>();
    std::ostringstream out, err;
    const auto start_time = std::chrono::steady_clock::now();
    const int status = ludyn::run_cli(arguments, out, err);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_time;
    const Json reply{{"status", status},
                     {"seconds", elapsed.count()},
                     {"stdout", out.str()},
                     {"stderr", err.str()}};
    std::cout << reply.dump(-1, ' ', true, Json::error_handler_t::replace) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "ludyn_server: " << error.what() << '\n';
  return 2;
}
