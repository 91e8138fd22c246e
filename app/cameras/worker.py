"""One running camera: frames go from its receiver, through the pool, to its analyst."""

from app.cameras.advice import ADVICE
from app.cameras.analyst import Analyst
from app.cameras.messages import CameraState, CameraStatus, LivePicture, RejectedPlate
from app.cameras.pictures import encode_plate, encode_preview
from app.cameras.pool import Lane, RecognitionPool
from app.cameras.receiver import Frame, Receiver
from pipeline.video.passes import Pass, Rejection


class CameraWorker:
    """It starts at once."""

    def __init__(self, analyst: Analyst, pool: RecognitionPool) -> None:
        self.analyst = analyst
        self._picture: LivePicture | None = None
        self._lane = Lane(pool, analyst.analyse)
        self.receiver = Receiver(analyst.config.source, self)
        self.receiver.start()

    @property
    def name(self) -> str:
        return self.analyst.config.name

    def wants_frame(self, time_s: float) -> bool:
        return self.analyst.watcher.wants_frame(time_s)

    def on_frame(self, frame: Frame) -> None:
        self._lane.offer(frame)

    def on_offline(self) -> None:
        self._lane.drain()
        self.analyst.wait()

    def on_end(self) -> None:
        self._lane.drain()
        self._lane.close()
        self.analyst.finish()

    def stop(self, *, end_passes: bool) -> list[Pass]:
        """The passes that stay open. The receiver's thread ends in its own time."""
        self.receiver.stop()
        self._lane.close()
        return self.analyst.close(end_passes=end_passes)

    def status(self) -> CameraStatus:
        receiver, analyst = self.receiver, self.analyst
        state, error = receiver.condition
        is_live = state == CameraState.LIVE
        width, height = self._size(analyst.latest) if analyst.latest else (None, None)
        return CameraStatus(
            name=self.name,
            state=state,
            error=error or analyst.error,
            picture_fault=analyst.health.fault if is_live else None,
            width=width,
            height=height,
            fps=receiver.rate.fps if is_live else 0,
            frames_analysed=analyst.frames,
            frames_dropped=self._lane.dropped,
            frames_received=receiver.frames,  # read last, so that it covers the other two
            reconnects=max(0, receiver.connections - 1),
            delay_s=analyst.delay_s,
            analysis_s=analyst.busy_s,
            rejections=dict(analyst.watcher.rejection_counts),
        )

    def picture(self) -> LivePicture | None:
        """Each frame is encoded once, however many people watch."""
        frame, watcher = self.analyst.latest, self.analyst.watcher
        if frame and (self._picture is None or self._picture.time_s != frame.time_s):
            plates = watcher.plates
            image = watcher.view.display(frame.image, frame.pixel_aspect)
            height, width = image.shape[:2]
            self._picture = LivePicture(encode_preview(image), frame.time_s, width, height, plates)
        return self._picture

    def rejections(self) -> list[RejectedPlate]:
        return [_rejected_plate(rejection) for rejection in self.analyst.watcher.rejections]

    def _size(self, frame: Frame) -> tuple[int, int]:
        return self.analyst.watcher.view.displayed_size(frame.image, frame.pixel_aspect)


def _rejected_plate(rejection: Rejection) -> RejectedPlate:
    return RejectedPlate(
        reason=rejection.reason,
        advice=ADVICE[rejection.reason],
        time_s=rejection.time_s,
        text=rejection.text,
        confidence=rejection.confidence,
        width_px=rejection.width_px,
        jpeg=encode_plate(rejection.image),
    )
