import platform

import psutil
import pytest

from platewatch.app.api.http import return_free_memory


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc hoards memory")
def test_memory_freed_between_blocks_in_use_goes_back_to_the_system():
    blocks = [b"x" * size for size in [60_000] * 1000]
    pinning = blocks[::20]
    del blocks
    before = psutil.Process().memory_info().rss
    return_free_memory()
    assert before - psutil.Process().memory_info().rss > 40e6
    assert len(pinning) == 50
