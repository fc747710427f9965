#pragma once

#include <atomic>

#include "plan/backend.hpp"

namespace ludyn::test {

/// Wraps a back end, and throws Interrupted after `interval_count` partial block intervals.
class InterruptingBackend : public engine::Backend {
 public:
  InterruptingBackend(std::unique_ptr<engine::Backend> inner, int interval_count)
      : inner_(std::move(inner)), remaining_interval_count_(interval_count) {}

  BackendChoice kind() const override { return inner_->kind(); }
  std::string get_device_name() const override { return inner_->get_device_name(); }
  int host_thread_count() const override { return inner_->host_thread_count(); }
  double estimate_seconds(const engine::KernelConfig& config,
                          std::int64_t row_count) const override {
    return inner_->estimate_seconds(config, row_count);
  }
  std::int64_t select_chunk_size(const engine::KernelConfig& config,
                                 const engine::OutputLayout& output_layout) const override {
    return inner_->select_chunk_size(config, output_layout);
  }
  std::unique_ptr<engine::Runner> prepare(const engine::KernelConfig& config,
                                          const engine::OutputLayout& output_layout,
                                          std::int64_t capacity) override {
    return std::make_unique<Runner>(inner_->prepare(config, output_layout, capacity),
                                    remaining_interval_count_);
  }

 private:
  struct Runner : engine::Runner {
    Runner(std::unique_ptr<engine::Runner> wrapped, std::atomic<int>& counter)
        : inner(std::move(wrapped)), remaining(counter) {}
    void run(engine::Range chunk, engine::Table& table, std::span<ColumnStatistics> columns,
             engine::Progress& progress, const engine::BlockInterval& interval) override {
      if (interval.is_partial() && remaining-- <= 0) throw Interrupted();
      inner->run(chunk, table, columns, progress, interval);
    }
    std::unique_ptr<engine::Runner> inner;
    std::atomic<int>& remaining;
  };

  std::unique_ptr<engine::Backend> inner_;
  std::atomic<int> remaining_interval_count_;
};

}  // namespace ludyn::test
