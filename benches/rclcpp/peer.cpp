// Runs a workload on rclcpp's executors, for redag-bench, which builds and starts this program.
//
// It reads a plan from standard input, and reports on standard output once the run is over. It
// inherits its CPUs, its timer slack and its scheduling policy, as the middleware's threads do.

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <iostream>
#include <rclcpp/experimental/executors/events_executor/events_executor.hpp>

#include "dag.hpp"

using namespace std::chrono_literals;

namespace {

// A process that needs this long to set up, or outlasts its run by this much, is stuck.
constexpr auto GRACE = 120s;
// Time for the executors' threads to start, and for the middleware's first announcements to end.
constexpr auto LEAD = 600ms;
constexpr auto LEAD_PER_DAG = 500us;

struct Spinner {
  std::unique_ptr<rclcpp::Executor> executor;
  std::optional<int> fifo_priority;
  std::future<void> spinning;
};

void die_after(Nanos time) { alarm(std::chrono::ceil<std::chrono::seconds>(time).count()); }

void set_policy(int policy, int priority) {
  sched_param parameters{};
  parameters.sched_priority = priority;
  if (const int error = pthread_setschedparam(pthread_self(), policy, &parameters)) {
    throw std::system_error(error, std::generic_category(), "cannot set a thread's priority");
  }
}

// Nothing is left on that the workload does not need.
rclcpp::NodeOptions lean_node() {
  return rclcpp::NodeOptions()
      .use_intra_process_comms(true)
      .enable_rosout(false)
      .start_parameter_services(false)
      .start_parameter_event_publisher(false)
      .append_parameter_override("start_type_description_service", false);
}

std::unique_ptr<rclcpp::Executor> wait_set_executor(size_t threads) {
  using namespace rclcpp::executors;
  if (threads == 1) return std::make_unique<SingleThreadedExecutor>();
  return std::make_unique<MultiThreadedExecutor>(rclcpp::ExecutorOptions(), threads);
}

std::vector<Spinner> assign(const Plan& plan, std::deque<Dag>& dags) {
  std::vector<Spinner> spinners;
  if (plan.executor == "rclcpp-events") {
    using rclcpp::experimental::executors::EventsExecutor;
    spinners.push_back({std::make_unique<EventsExecutor>(), {}, {}});
  } else if (plan.executor != "rclcpp-fifo") {
    spinners.push_back({wait_set_executor(plan.threads), {}, {}});
  }
  for (auto& dag : dags) {
    if (plan.executor == "rclcpp-fifo") {
      spinners.push_back({wait_set_executor(dag.plan().threads), dag.plan().priority, {}});
    }
    dag.add_to(*spinners.back().executor);
  }
  return spinners;
}

void start(Spinner& spinner) {
  spinner.spinning = std::async(std::launch::async, [&spinner]() noexcept {
    // The executor's other threads inherit it.
    if (spinner.fifo_priority) set_policy(SCHED_FIFO, *spinner.fifo_priority);
    spinner.executor->spin();
  });
}

// A cancellation is lost on an executor that has yet to spin.
void stop(Spinner& spinner) {
  do {
    spinner.executor->cancel();
  } while (spinner.spinning.wait_for(20ms) == std::future_status::timeout);
}

[[noreturn]] void run(const Plan& plan) {
  // The middleware logs to standard output, which is kept for the report.
  const int report_file = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);

  const char* arguments[] = {"peer", "--ros-args", "--disable-external-lib-logs"};
  rclcpp::init(std::size(arguments), arguments, rclcpp::InitOptions(),
               rclcpp::SignalHandlerOptions::None);
  rclcpp::Node node("redag_bench", lean_node());
  Trial trial(plan);
  std::deque<Dag> dags;
  for (size_t place = 0; place < plan.dags.size(); ++place) dags.emplace_back(node, trial, place);
  auto spinners = assign(plan, dags);

  trial.start = Clock::now() + LEAD + LEAD_PER_DAG * dags.size();
  die_after(plan.window + plan.drain - trial.elapsed() + GRACE);
  for (auto& dag : dags) dag.aim_timer();
  for (auto& spinner : spinners) start(spinner);
  trial.wait();
  for (auto& spinner : spinners) stop(spinner);

  // A long run has a long report.
  alarm(0);
  set_policy(SCHED_OTHER, 0);
  Events events;
  for (auto& dag : dags) {
    for (const auto& event : dag.take_events()) events.push_back(event);
  }
  std::fflush(stdout);
  dup2(report_file, STDOUT_FILENO);
  report(std::cout, std::move(events));
  // Destroying the topics one by one is slow, and they vanish with the namespaces anyway.
  std::_Exit(std::cout ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace

int main() try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  die_after(GRACE);
  Plan plan;
  if (!(std::cin >> plan)) throw std::runtime_error("its plan is unreadable");
  if (getppid() != plan.parent) throw std::runtime_error("its parent has gone");
  run(plan);
} catch (const std::exception& error) {
  std::cerr << "rclcpp peer: " << error.what() << '\n';
  return EXIT_FAILURE;
}
