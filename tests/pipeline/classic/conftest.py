import pytest

from platewatch.pipeline.classic.engine import load_classic_engine
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.recognizer import Recognizer


@pytest.fixture(scope="session")
def engine():
    return load_classic_engine()


@pytest.fixture(scope="session")
def texts_in(engine):
    def read(image, *regions):
        return [plate.text for plate in Recognizer(engine, Decoder(regions)).recognize(image)]

    return read
