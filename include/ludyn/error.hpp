#pragma once

#include <stdexcept>

namespace ludyn {

/// An invalid file, game or setting. The message gives the cause and a remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A run or a check that failed on valid input.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A run that was stopped through Monitor::stop.
class Interrupted : public RunError {
 public:
  Interrupted() : RunError("interrupted") {}
};

}  // namespace ludyn
