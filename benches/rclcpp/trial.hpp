// The clock, the work and the end of a run, as src/trial/mod.rs has them for other executors.
#pragma once

#include <algorithm>
#include <atomic>
#include <thread>

#include "plan.hpp"

// CLOCK_MONOTONIC, which rclcpp's wall timers follow too.
using Clock = std::chrono::steady_clock;

// The loop of src/work.rs, which has calibrated the steps.
[[gnu::noinline]] inline void spin(uint64_t steps) {
  uint64_t value = steps;
  asm volatile("" : "+r"(value));
  for (uint64_t step = 0; step < steps; ++step) {
    value = (value ^ (value >> 29)) * 0x9e3779b97f4a7c15;
  }
  asm volatile("" : : "r"(value));
}

class Trial {
 public:
  explicit Trial(const Plan& to_run) : plan(to_run), incomplete_dags_(to_run.dags.size()) {}

  const Plan& plan;
  // The first release of every DAG. It is set before any callback can run.
  Clock::time_point start;

  Nanos elapsed() const { return Clock::now() - start; }

  // Callbacks ask this themselves, so that a SCHED_FIFO run ends even if it starves `wait`.
  bool is_over() const {
    return incomplete_dags_.load(std::memory_order_relaxed) == 0 ||
           elapsed() >= plan.window + plan.drain;
  }

  // A DAG has answered its last release in the window.
  void complete_dag() { incomplete_dags_.fetch_sub(1, std::memory_order_relaxed); }

  // Returns false if the run was over first.
  bool work(const StagePlan& stage) const {
    uint64_t left = stage.steps;
    while (left > 0 && !is_over()) {
      const uint64_t stretch = std::min(left, stage.stretch);
      spin(stretch);
      left -= stretch;
    }
    return left == 0;
  }

  void wait() const {
    std::this_thread::sleep_until(start + plan.window);
    while (!is_over()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }

 private:
  std::atomic<size_t> incomplete_dags_;
};
