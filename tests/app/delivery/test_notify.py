import logging

from platewatch.app.lists.entries import Entry, ListKind
from tests.app.delivery.mailbox import Mailbox
from tests.app.delivery.receiver import Receiver
from tests.support.passes import PICTURES, record, seen
from tests.support.waiting import wait_until


def test_a_blocked_plate_is_mailed_with_its_picture(store, delivering, add_rule, decided):
    store.lists.create("blocked", kind=ListKind.BLOCK)
    store.lists.add("blocked", Entry("AB12CDE", "<b>Unpaid</b>"))
    with Mailbox() as mailbox, delivering():
        notify = {"url": mailbox.url, "title": "{text} ist da, Иван"}
        add_rule(when={"lists": ["blocked"]}, do={"notify": notify})
        record(store, seen("XY99ZZZ"), car := seen())
        assert decided(car) == ["notified: blocked, <b>Unpaid</b>, sent by E-Mail"]
    [mail] = mailbox.messages()
    [picture] = mail.iter_attachments()
    assert (mail["subject"], picture.get_content()) == ("AB12CDE ist da, Иван", PICTURES.frame)
    assert mail.get_body().get_content_type() == "text/plain"


def test_a_notification_is_retried_and_its_failure_shows_no_secret(
    store, delivering, add_rule, caplog
):
    caplog.set_level(logging.DEBUG)
    with Receiver(answer=503) as service, delivering() as deliveries:
        add_rule(do={"notify": {"url": service.origin.replace("http", "json") + "/marker"}})
        record(store, seen())
        assert wait_until(deliveries.problems) == ["delivery to rule open: JSON answered 503"]
        service.answer = 200
        assert service.accepted(1)[0].event["message"].startswith("AB12CDE at gate\n")
    assert "marker" not in "".join(r.getMessage() for r in caplog.records if r.levelno > 10)
