"""Passes for tests, made without a camera and stored as the service stores them."""

import time
from dataclasses import replace
from uuid import uuid4

from platewatch.app.cameras.messages import Jpegs, PassMessage
from platewatch.app.lists.matcher import Matcher
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.plate import Candidate, Plate
from platewatch.pipeline.video.passes import EventType, Pass

PICTURES = Jpegs(b"plate picture", b"frame picture")


def plate(text, confidence=0.98):
    return Plate(Box(310, 402, 128, 28).corners, (Candidate(text, confidence, "gb"),))


def seen(text="AB12CDE", camera="gate", time_s=None, confidence=0.98, pictures=PICTURES, **fields):
    time_s = time.time() if time_s is None else time_s
    pass_ = Pass(uuid4(), plate(text, confidence), time_s, time_s, reads=3, **fields)
    return PassMessage(camera, camera, EventType.SEEN, pass_, pictures)


def left(message, pictures=None, **changes):
    """The end of the pass that `message` began."""
    pass_ = replace(message.pass_, **changes)
    return replace(message, type=EventType.LEFT, pass_=pass_, pictures=pictures)


def record(store, *messages):
    """Returns once they are stored."""
    recorder = Recorder(store, Matcher(store.lists, store.clock))
    for message in messages:
        recorder.submit(message)
    recorder.start()
    assert recorder.flush(timeout_s=120)
    recorder.stop()
