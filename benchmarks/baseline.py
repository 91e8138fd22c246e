"""Times RapidOCR, the baseline. `benchmarks.speed` runs this file in RapidOCR's own environment.

Each line in is an image's path. Each line out is the CPU seconds that reading it took.
"""

import os
import sys
import time


def main() -> None:
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    import cv2
    from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    read = RapidOCR(params={**threads, "Global.log_level": "error"})
    for line in sys.stdin:
        image = cv2.imread(line.strip())
        started = time.process_time()
        read(image)
        print(time.process_time() - started, flush=True)


if __name__ == "__main__":
    main()
