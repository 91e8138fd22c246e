"""glibc keeps what each thread once needed, so a long run would creep up to all of their peaks."""

import ctypes
import platform


def return_free_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
