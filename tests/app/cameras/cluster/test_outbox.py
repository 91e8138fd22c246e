from platewatch.app.cameras.cluster.actor import (
    MAX_CLIP_BYTES,
    MAX_MESSAGES,
    UnacknowledgedMessages,
)
from platewatch.app.cameras.messages import ClipMessage


def test_messages_stay_until_they_are_known_to_have_arrived():
    outbox = UnacknowledgedMessages(last_number=7)
    outbox.put("seen")
    outbox.put("left")

    assert outbox.after(7, 0) == outbox.after(7, 0) == [(8, "seen"), (9, "left")]
    assert outbox.after(8, 0) == [(9, "left")]
    assert outbox.after(9, 0) == []


def test_overflow_drops_the_oldest_and_leaves_a_gap_in_the_numbers():
    outbox = UnacknowledgedMessages()
    for message in range(MAX_MESSAGES + 2):
        outbox.put(message)
    kept = outbox.after(0, 0)
    assert (len(kept), kept[0]) == (MAX_MESSAGES, (3, 2))


def test_clips_that_wait_are_bounded_and_push_out_no_pass():
    outbox, clip = UnacknowledgedMessages(), ClipMessage(None, bytes(MAX_CLIP_BYTES // 4 + 1))
    for message in ["seen", *[clip] * MAX_MESSAGES, "left"]:
        outbox.put(message)
    assert [message for _, message in outbox.after(0, 0)] == ["seen", *[clip] * 4, "left"]
