"""An rclpy node that the tests steer with one JSON command per line. It answers in the same way."""

import importlib
import json
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from test_msgs.action import Fibonacci

OUTPUT = threading.Lock()


def tell(about: str, data: Any = None) -> None:
    with OUTPUT:
        print(json.dumps([about, data]), flush=True)


def interface(name: str) -> Any:
    package, *kind, own = name.split("/")
    return getattr(importlib.import_module(f"{package}.{kind[0] if kind else 'msg'}"), own)


def message_of(kind: Any, fields: dict[str, Any]) -> Any:
    message = kind()
    for name, value in fields.items():
        declared = kind.get_fields_and_field_types()[name]
        if isinstance(value, dict):
            value = message_of(interface(declared), value)
        elif "/" in declared:
            element = interface(declared.removeprefix("sequence<").removesuffix(">"))
            value = [message_of(element, item) for item in value]
        setattr(message, name, value)
    return message


def plain(value: Any) -> Any:
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, bytes):
        return value[0]
    if hasattr(value, "tolist"):
        return value.tolist()
    return [plain(item) for item in value] if isinstance(value, list) else value


def qos_of(words: str) -> QoSProfile:
    qos = QoSProfile(depth=100)
    if "keep-all" in words:
        qos.history = HistoryPolicy.KEEP_ALL
    if "best-effort" in words:
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    if "transient-local" in words:
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return qos


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.005)


def result_of(future: Any) -> Any:
    wait_until(future.done)
    return future.result()


class Peer:
    def __init__(self, namespace: str) -> None:
        self.node = rclpy.create_node("peer", namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        threading.Thread(target=self.executor.spin, daemon=True).start()
        self.entities: dict[str, Any] = {}
        self.goals: dict[int, Any] = {}

    def once(self, name: str, create: Callable[[], Any]) -> Any:
        if name not in self.entities:
            self.entities[name] = create()
        return self.entities[name]

    def request(self, send: Callable[[], Any]) -> Any:
        """Sends on the executor's thread, as an action client ignores a reply that overtakes it."""
        return result_of(self.executor.create_task(send))

    def subscribe(self, topic: str, kind: str, qos: str = "") -> None:
        self.node.create_subscription(
            interface(kind), topic, lambda message: tell(topic, plain(message)), qos_of(qos)
        )

    def publish(
        self, topic: str, kind: str, messages: list[Any], qos: str = "", gap: float = 0.0
    ) -> None:
        """Waits for a subscriber first, unless the messages are kept for one."""
        publisher = self.once(
            topic, lambda: self.node.create_publisher(interface(kind), topic, qos_of(qos))
        )
        wait_until(lambda: "transient-local" in qos or publisher.get_subscription_count() > 0)
        for fields in messages:
            publisher.publish(message_of(interface(kind), fields))
            time.sleep(gap)

    def repeat(self, topic: str, kind: str, message: Any, gap: float) -> None:
        """Publishes for a minute, or until the peer ends."""
        publisher = self.node.create_publisher(interface(kind), topic, qos_of(""))
        built, end = message_of(interface(kind), message), time.monotonic() + 60

        def publish_all() -> None:
            while time.monotonic() < end:
                publisher.publish(built)
                time.sleep(gap)

        threading.Thread(target=publish_all, daemon=True).start()

    def count_endpoints(self, topic: str) -> list[int]:
        return [self.node.count_publishers(topic), self.node.count_subscribers(topic)]

    def call(self, service: str, kind: str, request: Any) -> Any:
        client = self.once(service, lambda: self.node.create_client(interface(kind), service))
        client.wait_for_service()
        return plain(client.call(message_of(interface(kind).Request, request)))

    def call_from_a_crowd(self, service: str, kind: str, request: Any) -> None:
        """Calls from a client whose reader is announced after many others. Tells of the reply."""
        crowd = rclpy.create_node("crowd", namespace=self.node.get_namespace())
        for _ in range(600):
            crowd.create_subscription(interface("std_msgs/Empty"), "crowd", print, 1)
        self.entities["crowd"] = crowd
        client = self.node.create_client(interface(kind), service)
        client.wait_for_service()
        sent = client.call_async(message_of(interface(kind).Request, request))
        sent.add_done_callback(lambda done: tell(service, plain(done.result())))

    def serve_negation(self, service: str) -> None:
        def negate(request: Any, response: Any) -> Any:
            response.success = not request.data
            return response

        self.node.create_service(interface("std_srvs/srv/SetBool"), service, negate)

    def serve_counting(self, action: str) -> None:
        """Counts to the goal's order. It rejects a negative one, and gives up at zero."""

        def count(goal: Any) -> Any:
            counted: list[int] = []
            while len(counted) < goal.request.order and not goal.is_cancel_requested:
                time.sleep(0.02)
                counted.append(len(counted))
                goal.publish_feedback(Fibonacci.Feedback(sequence=counted))
            if goal.is_cancel_requested:
                goal.canceled()
            elif counted:
                goal.succeed()
            else:
                goal.abort()
            return Fibonacci.Result(sequence=counted)

        # rclpy drops replies to a client that it has not discovered. Feedback is announced last.
        wait_until(lambda: self.node.count_subscribers(f"{action}/_action/feedback") > 0)
        node = rclpy.create_node("counter", namespace=self.node.get_namespace())
        self.entities[action] = ActionServer(
            node,
            Fibonacci,
            action,
            count,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=lambda g: GoalResponse.REJECT if g.order < 0 else GoalResponse.ACCEPT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        executor = MultiThreadedExecutor(num_threads=3)
        executor.add_node(node)
        threading.Thread(target=executor.spin, daemon=True).start()

    def send_goal(self, action: str, order: int) -> bool:
        """Tells of its feedback and its result as `feedback ORDER` and `result ORDER`."""
        client = self.once(action, lambda: ActionClient(self.node, Fibonacci, action))
        client.wait_for_server()
        sent = self.request(
            lambda: client.send_goal_async(
                Fibonacci.Goal(order=order),
                feedback_callback=lambda m: tell(f"feedback {order}", plain(m.feedback.sequence)),
            )
        )
        self.goals[order] = goal = result_of(sent)
        if goal.accepted:
            self.request(goal.get_result_async).add_done_callback(
                lambda done: tell(f"result {order}", plain(done.result()))
            )
        return bool(goal.accepted)

    def cancel_goal(self, order: int) -> int:
        return int(result_of(self.request(self.goals[order].cancel_goal_async)).return_code)


def main() -> None:
    rclpy.init(args=[])
    peer = Peer(sys.argv[1])
    for line in sys.stdin:
        command, arguments = json.loads(line)
        tell("done", getattr(peer, command)(**arguments))


if __name__ == "__main__":
    main()
