// What to run, as redag-bench writes it in src/executors/rclcpp/plan.rs.
#pragma once

#include <chrono>
#include <cstdint>
#include <istream>
#include <string>
#include <vector>

using Nanos = std::chrono::nanoseconds;

struct StagePlan {
  uint64_t steps;
  // How many steps it takes before it asks again whether the run is over.
  uint64_t stretch;
  bool is_sink;
  std::vector<size_t> after;
};

struct DagPlan {
  Nanos period;
  size_t max_active;
  // These two are for an executor of its own.
  int priority;
  size_t threads;
  // Each comes after its predecessors, so the first is a source.
  std::vector<StagePlan> stages;
};

struct Plan {
  int parent;
  std::string executor;
  size_t threads;
  Nanos window;
  Nanos drain;
  bool is_traced;
  std::vector<DagPlan> dags;
};

inline std::istream& operator>>(std::istream& in, Nanos& duration) {
  Nanos::rep count = 0;
  in >> count;
  duration = Nanos(count);
  return in;
}

template <typename Item>
std::istream& operator>>(std::istream& in, std::vector<Item>& items) {
  size_t count = 0;
  in >> count;
  items.resize(count);
  for (auto& item : items) in >> item;
  return in;
}

inline std::istream& operator>>(std::istream& in, StagePlan& stage) {
  return in >> stage.steps >> stage.stretch >> stage.is_sink >> stage.after;
}

inline std::istream& operator>>(std::istream& in, DagPlan& dag) {
  return in >> dag.period >> dag.max_active >> dag.priority >> dag.threads >> dag.stages;
}

inline std::istream& operator>>(std::istream& in, Plan& plan) {
  return in >> plan.parent >> plan.executor >> plan.threads >> plan.window >> plan.drain >>
         plan.is_traced >> plan.dags;
}
