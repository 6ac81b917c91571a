// One DAG as ROS callbacks: a timer for its first stage, and a subscription for each edge.
//
// It follows redag's overrun rule: one job at a time, and then the newest release that is due.
// No callback ever waits for another, so none holds up a thread of the executor.
#pragma once

#include <functional>
#include <mutex>
#include <queue>
#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/u_int64.hpp>

#include "report.hpp"
#include "trial.hpp"

class Dag {
 public:
  Dag(rclcpp::Node& node, Trial& trial, size_t place)
      : node_(node),
        trial_(trial),
        place_(place),
        plan_(trial.plan.dags[place]),
        group_(node.create_callback_group(rclcpp::CallbackGroupType::Reentrant, false)),
        stages_(plan_.stages.size()) {
    for (size_t stage = 0; stage < stages_.size(); ++stage) connect(stage);
    overdue_ = advertise("overdue");
    subscribe(overdue_, [this](uint64_t) { release(); });
    if (plan_.max_active < stages_.size()) {
      admitted_ = advertise("admitted", plan_.max_active);
      subscribe(admitted_, [this](uint64_t stage) { run(stage); });
    }
    timer_ = node.create_wall_timer(plan_.period, [this] { release(); }, group_, false);
  }

  const DagPlan& plan() const { return plan_; }

  void add_to(rclcpp::Executor& executor) {
    executor.add_callback_group(group_, node_.get_node_base_interface());
  }

  // A timer has no phase: it fires one period after its reset. So it is reset with the time to the
  // start as its period, and again if that was interrupted, since every release would be as late.
  void aim_timer() {
    for (int tries = 0; tries < 100; ++tries) {
      const Nanos lead = -trial_.elapsed();
      set_period(lead);
      timer_->reset();
      if (trial_.elapsed() + lead < std::chrono::microseconds(2 + tries)) {
        return set_period(plan_.period);
      }
    }
    throw std::runtime_error("the machine is too busy to start the timers together");
  }

  // Only once its executor has stopped.
  Events take_events() { return std::move(events_); }

 private:
  using Message = std_msgs::msg::UInt64;
  using Publisher = rclcpp::Publisher<Message>::SharedPtr;

  struct Stage {
    // Null for a sink.
    Publisher output;
    std::atomic<size_t> arrivals{0};
  };

  void connect(size_t stage) {
    const auto& plan = plan_.stages[stage];
    if (!plan.is_sink) stages_[stage].output = advertise("stage" + std::to_string(stage));
    sinks_ += plan.is_sink;
    for (const size_t from : plan.after) {
      subscribe(stages_[from].output, [this, stage, inputs = plan.after.size()](uint64_t) {
        if (++stages_[stage].arrivals % inputs == 0) admit(stage);
      });
    }
    if (plan.after.empty() && stage > 0) {
      if (!released_) released_ = advertise("released");
      subscribe(released_, [this, stage](uint64_t) { admit(stage); });
    }
  }

  // The default QoS callbacks would only lengthen the executor's wait set.
  Publisher advertise(const std::string& topic, size_t depth = 1) {
    rclcpp::PublisherOptions options;
    options.use_default_callbacks = false;
    const auto name = "dag" + std::to_string(place_) + "/" + topic;
    return node_.create_publisher<Message>(name, depth, options);
  }

  void subscribe(const Publisher& to, std::function<void(uint64_t)> callback) {
    rclcpp::SubscriptionOptions options;
    options.use_default_callbacks = false;
    options.callback_group = group_;
    // Shared, so that a fork copies nothing.
    const auto receive = [callback](Message::ConstSharedPtr message) { callback(message->data); };
    subscriptions_.push_back(node_.create_subscription<Message>(
        to->get_topic_name(), to->get_queue_size(), receive, options));
  }

  static void publish(const Publisher& publisher, uint64_t data) {
    auto message = std::make_unique<Message>();
    message->data = data;
    publisher->publish(std::move(message));
  }

  void set_period(Nanos period) {
    int64_t previous;
    const auto timer = timer_->get_timer_handle();
    const auto status = rcl_timer_exchange_period(timer.get(), period.count(), &previous);
    if (status != RCL_RET_OK) rclcpp::exceptions::throw_from_rcl_error(status);
  }

  Nanos next_release() const { return plan_.period * next_job_; }

  void release() {
    if (trial_.is_over()) return timer_->cancel();
    {
      const std::lock_guard lock(mutex_);
      const Nanos now = trial_.elapsed();
      if (sinks_left_ > 0 || now < next_release()) return;
      job_ = now / plan_.period;
      next_job_ = job_ + 1;
      sinks_left_ = sinks_;
    }
    if (released_) publish(released_, job_);
    admit(0);
  }

  // Runs the stage now, or once one of the `max_active` has made room.
  void admit(size_t stage) {
    if (admitted_) {
      const std::lock_guard lock(mutex_);
      if (active_ == plan_.max_active) return waiting_.push(stage);
      ++active_;
    }
    run(stage);
  }

  void make_room() {
    std::unique_lock lock(mutex_);
    if (waiting_.empty()) {
      --active_;
      return;
    }
    const size_t stage = waiting_.front();
    waiting_.pop();
    lock.unlock();
    publish(admitted_, stage);
  }

  void run(size_t stage) {
    const Nanos start = trial_.plan.is_traced ? trial_.elapsed() : Nanos();
    const bool is_done = trial_.work(plan_.stages[stage]);
    if (trial_.plan.is_traced) {
      const std::lock_guard lock(mutex_);
      events_.push_back({place_, stage, job_, start, trial_.elapsed()});
    }
    if (!is_done) return;
    if (admitted_) make_room();
    if (const auto& output = stages_[stage].output) {
      publish(output, job_);
    } else {
      finish_sink();
    }
  }

  void finish_sink() {
    std::unique_lock lock(mutex_);
    if (--sinks_left_ > 0) return;
    const Nanos now = trial_.elapsed();
    events_.push_back({place_, std::nullopt, job_, now, now});
    if (!is_complete_ && next_release() >= trial_.plan.window) {
      is_complete_ = true;
      trial_.complete_dag();
    }
    // The timer may have fired in vain during this job, and is then a period away.
    const bool is_overdue = now >= next_release();
    const uint64_t due = next_job_;
    lock.unlock();
    if (is_overdue) publish(overdue_, due);
  }

  rclcpp::Node& node_;
  Trial& trial_;
  const size_t place_;
  const DagPlan& plan_;
  // Reentrant, so that branches run in parallel on an executor that has the threads.
  const rclcpp::CallbackGroup::SharedPtr group_;
  std::vector<Stage> stages_;
  size_t sinks_ = 0;
  rclcpp::TimerBase::SharedPtr timer_;
  std::vector<rclcpp::SubscriptionBase::SharedPtr> subscriptions_;
  // Null unless the DAG has several sources, and a cap, respectively.
  Publisher released_, admitted_;
  Publisher overdue_;
  // The job in flight. It changes only while no stage is ready or running.
  uint64_t job_ = 0;

  // Guards all that follows.
  std::mutex mutex_;
  uint64_t next_job_ = 0;
  size_t sinks_left_ = 0;
  size_t active_ = 0;
  std::queue<size_t> waiting_;
  bool is_complete_ = false;
  Events events_;
};
