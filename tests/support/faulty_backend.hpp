#pragma once

#include <functional>
#include <optional>

#include "cpu/backend.hpp"

namespace ludyn::test {

using Fault = std::function<void(engine::RunSpec&)>;
/// Selects the runs that a fault affects, by output layout and chunk capacity.
using FaultTrigger = std::function<bool(const engine::OutputLayout&, std::int64_t)>;

/// A CPU back end that applies `fault` to the RunSpec before it prepares a run.
class FaultyBackend : public engine::Backend {
 public:
  explicit FaultyBackend(Fault fault, FaultTrigger trigger = {})
      : fault_(std::move(fault)), trigger_(std::move(trigger)) {}

  BackendChoice kind() const override { return cpu_->kind(); }
  std::string get_device_name() const override { return "a faulty CPU"; }
  double estimate_seconds(const engine::KernelConfig&, std::int64_t) const override { return 0; }
  std::int64_t select_chunk_size(const engine::KernelConfig&,
                                 const engine::OutputLayout&) const override {
    return 1024;
  }

  std::unique_ptr<engine::Runner> prepare(const engine::KernelConfig& config,
                                          const engine::OutputLayout& output_layout,
                                          std::int64_t capacity) override {
    engine::RunSpec spec = config.spec();
    if (!trigger_ || trigger_(output_layout, capacity)) fault_(spec);
    config_.emplace(spec);
    return cpu_->prepare(*config_, output_layout, capacity);
  }

 private:
  Fault fault_;
  FaultTrigger trigger_;
  std::optional<engine::KernelConfig> config_;
  std::unique_ptr<engine::Backend> cpu_ = cpu::open_backend(1);
};

}  // namespace ludyn::test
