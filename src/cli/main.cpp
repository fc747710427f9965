#include <iostream>

#include "ludyn/cli.hpp"

int main(int argc, char** argv) {
  return ludyn::run_cli({argv + 1, argv + argc}, std::cout, std::cerr);
}
