// What happened, kept in memory until the run is over. src/executors/rclcpp/report.rs reads it.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <ostream>

#include "plan.hpp"

// Times count from the start of the run.
struct Event {
  size_t dag;
  // None for the end of the whole job.
  std::optional<size_t> stage;
  uint64_t job;
  Nanos start;
  Nanos end;
};

// Unlike a vector, it never pauses to move what it holds.
using Events = std::deque<Event>;

inline void report(std::ostream& out, Events events) {
  const auto ends_earlier = [](const Event& a, const Event& b) { return a.end < b.end; };
  std::stable_sort(events.begin(), events.end(), ends_earlier);
  for (const auto& [dag, stage, job, start, end] : events) {
    if (stage) {
      out << "stage " << dag << ' ' << *stage << ' ' << job << ' ' << start.count();
    } else {
      out << "job " << dag << ' ' << job;
    }
    out << ' ' << end.count() << '\n';
  }
  out << "done" << std::endl;
}
