"""How plates are read."""

from typing import Self

import cv2
from pydantic import AliasChoices, Field, model_validator

from platewatch.app.settings.section import AnyCase, Section, Several, UserPath
from platewatch.models.loader import CPU_PROVIDER
from platewatch.pipeline.engines import EngineName
from platewatch.pipeline.formats.catalogue import files_in, read_country, select_formats
from platewatch.pipeline.formats.pattern import expand
from platewatch.pipeline.recognizer import MIN_CONFIDENCE


class RecognitionSettings(Section):
    engine: AnyCase[EngineName] = Field(
        default=EngineName.NEURAL, description="`neural`, `classic` or `classic-published`."
    )
    regions: Several[str] = Field(
        default=(),
        validation_alias=AliasChoices("regions", "region"),
        description="Whose plate formats tip doubtful characters. With none, all are weighed.",
    )
    formats: dict[str, list[str]] = Field(
        default={}, description="Your own patterns, by region code."
    )
    country_files: Several[UserPath] = Field(
        default=(), description="Your own country files, or folders of them."
    )
    model_dir: UserPath | None = Field(
        default=None, description="Models that replace the shipped ones."
    )
    provider: str = Field(default=CPU_PROVIDER, description="The ONNX Runtime execution provider.")
    workers: int = Field(
        default_factory=cv2.getNumberOfCPUs,  # unlike os.cpu_count, heeds a container's limit
        ge=1,
        le=1024,
        description="The most threads that recognise. By default, one for each usable CPU.",
    )
    min_confidence: float = Field(
        default=MIN_CONFIDENCE,
        ge=0,
        le=1,
        description="Raising it drops more wrong reads, and some right ones.",
    )

    @model_validator(mode="after")
    def _check_regions_and_formats(self) -> Self:
        # With the files' patterns among them, `formats` is all that another machine needs.
        for own in map(read_country, files_in(self.country_files)):
            self.formats.setdefault(own.code, own.patterns)
        select_formats(self.regions, self.formats)
        for patterns in self.formats.values():
            for pattern in patterns:
                expand(pattern)
        return self
