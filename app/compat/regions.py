"""The regions that a client names in a request."""

from collections.abc import Iterable
from dataclasses import replace

from pipeline.formats.catalogue import Formats
from pipeline.formats.decoder import Decoder
from pipeline.formats.pattern import FormatError
from pipeline.recognizer import Recognizer


def for_client_regions(recognizer: Recognizer, codes: Iterable[str], own: Formats) -> Recognizer:
    """`us-ca` counts as `us`. If one has no format here, the settings' regions stand."""
    countries = sorted({code.partition("-")[0].strip() for code in codes})
    try:
        return replace(recognizer, decoder=Decoder(countries, own)) if countries else recognizer
    except FormatError:
        return recognizer
