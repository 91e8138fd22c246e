"""Notifications, through Apprise. It is slow to import, so that waits for its first use."""

import asyncio
import logging
import re
from typing import Any

from platewatch.app.delivery.senders.base import TOO_LATE, Fate, Parcel, Result
from platewatch.app.errors import UsageError
from platewatch.app.passes.records import MediaKind
from platewatch.app.rules.actions import NotifyAction

TIMEOUT_S = 30

# Its messages quote URLs and replies.
logging.getLogger("apprise").propagate = False


def open_service(url: str) -> Any:
    """It contacts nobody."""
    import apprise

    # Left as they are, these would have messages load pictures from Apprise's own site.
    asset = apprise.AppriseAsset(async_mode=False, image_url_mask="", image_url_logo="")
    asset.app_id, asset.app_desc, asset.app_url = "Platewatch", "Platewatch", ""
    if re.search(r"[?&;]template=", url, re.IGNORECASE):
        raise UsageError("a notification's url may not name a template file: use message instead")
    if (service := apprise.Apprise.instantiate(url, asset=asset)) is None:
        raise UsageError(
            "Apprise can't use that url: write it like ntfys://HOST/TOPIC, "
            "tgram://BOT_TOKEN/CHAT_ID or mailtos://USER:PASSWORD@HOST?to=ADDRESS"
        )
    return service


class NotifySender:
    def __init__(self, action: NotifyAction) -> None:
        self._action = action

    async def send(self, parcel: Parcel) -> Result:
        return await asyncio.to_thread(self._send, parcel)

    def _send(self, parcel: Parcel) -> Result:
        import apprise
        from apprise.attachment.memory import AttachMemory

        action, service = self._action, open_service(self._action.url)
        if parcel.time_left_s < 0:
            return TOO_LATE
        service.retry = 0
        wants_picture = action.picture != "none" and service.attachment_support
        jpeg = parcel.picture(MediaKind(action.picture)) if wants_picture else None
        with apprise.Apprise(service).notify(
            body=parcel.render(action.message).strip() or parcel.values["summary"],
            title=parcel.render(action.title, lambda value: " ".join(value.split())),
            body_format=apprise.NotifyFormat.TEXT,  # so that it escapes a label for HTML
            attach=jpeg and AttachMemory(jpeg, f"{action.picture}.jpg", "image/jpeg"),
            timeout=TIMEOUT_S,
        ) as outcome:
            if outcome:
                return Result(Fate.TAKEN, f"sent by {service.service_name}")
            if outcome.timeout_count:
                return Result(Fate.UNANSWERED, f"no answer in {TIMEOUT_S} s")
            said = " ".join(entry.message for entry in outcome.logs())
        if status := re.search(r"error=(\d{3})\b", said):
            fate = Fate.REFUSED if status[1] in ("400", "413") else Fate.FAILED
            return Result(fate, f"{service.service_name} answered {status[1]}")
        return Result(Fate.FAILED, f"{service.service_name} is out of reach, or refused the login")
