"""The executor leaves mismatched peers out of most of its waits."""

from support.programs import wait_for


def test_a_publisher_of_another_qos_is_reported_even_if_it_comes_later(probe):
    from rclpy.event_handler import SubscriptionEventCallbacks
    from rclpy.qos import qos_profile_sensor_data
    from std_msgs.msg import Empty

    from gripstack.ros.plain import plain_node

    heard, mismatches = [], []
    on_events = SubscriptionEventCallbacks(incompatible_qos=mismatches.append)
    probe.node.create_subscription(Empty, "reliable", heard.append, 1, event_callbacks=on_events)
    for count in (1, 2):  # by then a wait has had the subscription's events, and the next ones go without
        wait_for(lambda count=count: probe.publish("reliable", Empty()) or len(heard) >= count, "a message")
    with plain_node("sensor") as sensor:
        sensor.create_publisher(Empty, "reliable", qos_profile_sensor_data)
        wait_for(lambda: mismatches, "the mismatch")
    assert [event.total_count for event in mismatches] == [1]
