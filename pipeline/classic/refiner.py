"""What the paper leaves out: moving a region onto its plate, and ranking it against clutter."""

from dataclasses import dataclass

from pipeline.classic.boxes import shifted
from pipeline.classic.pca import Pca
from pipeline.classic.svm import Svm
from pipeline.geometry import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Refiner:
    pca: Pca
    svm: Svm
    """Five machines: plate against clutter, then the four numbers of a shift."""

    def refine(self, boxes: Floats, descriptors: Floats) -> tuple[Floats, Floats]:
        """Better boxes, and a score for each: about 1 for a plate and -1 for clutter."""
        outputs = self.svm.scores(self.pca.reduce(descriptors))
        return shifted(boxes, outputs[:, 1:]), outputs[:, 0]
