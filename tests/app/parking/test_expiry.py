from platewatch.app.parking.expiry import Expiry
from platewatch.app.parking.records import DAY_US, HOUR_US, SiteConfig
from tests.support.parking import LANES

SITE = SiteConfig(name="park", **LANES)
MORNING, EVENING = 7 * HOUR_US, 19 * HOUR_US


def visits(entered_us, stay_h, count):
    return [(entered_us, stay_h and stay_h * HOUR_US)] * count


def test_each_part_of_the_day_learns_its_own_age():
    past = visits(MORNING, 9, 98) + visits(MORNING, None, 2)
    past += visits(EVENING, 3, 97) + visits(EVENING, 30, 1) + visits(EVENING, None, 2)
    expiry = Expiry.learn(past)
    assert [expiry.after_us(SITE, at) // HOUR_US for at in (MORNING, EVENING)] == [9, 3]
    assert expiry.after_us(SITE, EVENING, is_exempt=True) == 7 * DAY_US
    limited = SITE.model_copy(update={"max_stay_s": 4 * 3600})
    assert expiry.after_us(limited, EVENING) == 5 * HOUR_US


def test_nothing_expires_early_at_a_new_site_one_that_misses_nothing_or_an_airport():
    new = visits(MORNING, 1, 20) + visits(MORNING, None, 1)
    perfect = visits(MORNING, 1, 500)
    airport = visits(MORNING, 1, 100) + visits(MORNING, None, 400) + visits(MORNING, 240, 5)
    days = [Expiry.learn(past).after_us(SITE, MORNING) / DAY_US for past in (new, perfect, airport)]
    assert days == [7, 7, 20]
