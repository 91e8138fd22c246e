"""The TLS settings of a target."""

import ssl
from pathlib import Path

from platewatch.app.errors import UsageError


def tls_context(ca_file: Path | None, client_certificate: Path | None = None) -> ssl.SSLContext:
    """It checks the server's certificate and name, by `ca_file` or the system's authorities."""
    loading = ca_file
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if loading := client_certificate:
            context.load_cert_chain(client_certificate, password="")  # never prompt for one
    except OSError as error:
        raise UsageError(f"{loading}: not a usable PEM file ({error.strerror})") from error
    return context
