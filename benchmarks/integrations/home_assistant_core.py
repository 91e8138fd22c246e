"""Home Assistant's own core, MQTT integration and automations, with no web server.

It runs under Home Assistant's Python. For each line on stdin it prints what it holds, as JSON.
"""

import asyncio
import json
import sys
from pathlib import Path
from unittest.mock import MagicMock

import yaml
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


async def main(folder: str, port: str, password: str, automation: str) -> None:
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.http = MagicMock()
    hass.config.components.update(["http", "file_upload", "websocket_api"])
    opened = []
    hass.services.async_register("cover", "open_cover", opened.append)
    assert await async_setup_component(
        hass, "automation", {"automation": yaml.safe_load(automation)}
    )
    await hass.async_start()
    await hass.config_entries.async_add(_broker_entry(int(port), password))
    while await asyncio.to_thread(sys.stdin.readline):
        states = {state.entity_id: state.state for state in hass.states.async_all()}
        print(json.dumps(states | {"gate_openings": len(opened)}), flush=True)
    await hass.async_stop()


def _broker_entry(port: int, password: str) -> config_entries.ConfigEntry:
    login = {"username": "plates", "password": password}
    return config_entries.ConfigEntry(
        domain="mqtt",
        title="broker",
        data={"broker": "127.0.0.1", "port": port, "protocol": "5"} | login,
        options={},
        version=2,
        minor_version=1,
        source="user",
        unique_id=None,
        discovery_keys={},
        subentries_data=None,
    )


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
