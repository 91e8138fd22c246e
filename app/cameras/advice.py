"""What to change about a camera, in plain words."""

from app.cameras.messages import PictureFault
from pipeline.video.passes import Reason

GOOD_WIDTH_PX = 80

ADVICE: dict[Reason | PictureFault, str] = {
    Reason.TOO_SMALL: (
        f"Plates are too small. Aim for {GOOD_WIDTH_PX} px wide or more: zoom in, move the camera "
        "closer, or use its main stream rather than its substream."
    ),
    Reason.BLURRED: (
        "Plates are blurred. Set the shutter to 1/500 s or faster, focus where vehicles pass, "
        "lower the noise reduction, and add light at night."
    ),
    Reason.CUT_OFF: (
        "Plates are cut off by the edge of the picture. Aim the camera at the middle of the lane, "
        "or zoom out a little."
    ),
    Reason.OUTSIDE_ZONES: "The plate never entered a zone. If it should count, enlarge a zone.",
    Reason.WRONG_DIRECTION: (
        "The vehicle went against this camera's direction. If it should count, clear the direction."
    ),
    Reason.OVERLAY: (
        "This looks like text that the camera prints on its picture. A mask over it saves the work."
    ),
    Reason.TOO_BRIEF: (
        "The plate was in view too briefly. Raise the frame rate, or aim along the lane rather "
        "than across it."
    ),
    Reason.UNSURE: (
        "The characters were unclear. Set your region, keep the camera within 30 degrees of "
        "head-on, raise the bit rate, and lower the exposure if plates glare."
    ),
    PictureFault.BLACK: "The picture is black. Check the lens cover, the light and privacy mode.",
    PictureFault.FROZEN: "The picture does not change. Restart the camera or its recorder.",
}
NO_PLATES = "No plate was read. If no vehicle was in view, check again while one is."
LOW_RATE = "The frame rate suits only vehicles that stop. For moving ones, set 10 fps or more."
