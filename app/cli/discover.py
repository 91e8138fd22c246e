"""`platewatch discover`: the cameras on the local networks, or the streams of one of them."""

import json
import sys
from dataclasses import asdict
from getpass import getpass
from ipaddress import IPv4Address
from typing import Annotated

import typer

from platewatch.app.cli.console import print_table
from platewatch.app.cli.options import JsonOption
from platewatch.app.errors import UsageError
from platewatch.pipeline.errors import PlatewatchError

NONE_FOUND = (
    "no camera answered: switch ONVIF on in the camera, or name its address. "
    "Discovery does not cross a router, or leave a container's own network."
)


def discover(
    address: Annotated[
        str | None, typer.Argument(help="A camera's host or HOST:PORT, to find its streams.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(help="The camera's user. Its password is asked for.")
    ] = None,
    interface: Annotated[
        list[str] | None, typer.Option(metavar="IP", help="Search only from this address.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.5, max=60, help="How long to wait.")] = 3,
    as_json: JsonOption = False,
) -> None:
    """List the ONVIF cameras on the local networks, or the streams of one camera."""
    if user and not address:
        raise UsageError("--user needs the address of a camera")
    rows = _streams(address, user) if address else _cameras(interface or [], seconds)
    if as_json:
        for row in rows:
            print(json.dumps(row, ensure_ascii=False))
    elif rows:
        print_table(list(rows[0]), [[cell or "-" for cell in row.values()] for row in rows])
    else:
        raise PlatewatchError(NONE_FOUND)


def _cameras(interfaces: list[str], seconds: float) -> list[dict[str, str | None]]:
    from platewatch.app.cameras.setup import onvif

    try:
        addresses = [str(IPv4Address(interface)) for interface in interfaces]
    except ValueError:
        raise UsageError("--interface takes one of this machine's IPv4 addresses") from None
    return [asdict(camera) for camera in onvif.discover(seconds, addresses)]


def _streams(address: str, user: str | None) -> list[dict[str, str | None]]:
    from platewatch.app.cameras.setup.streams import find_streams, parse_address

    try:
        url, has_scheme = parse_address(address)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if user:
        password = getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
        url = url.with_login(user, password)
    return [
        {
            "name": channel.name,
            "source": str(channel.source),
            "motion_source": str(channel.motion_source or "") or None,
        }
        for channel in find_streams(url, has_scheme)
    ]
