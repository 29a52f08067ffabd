import numpy as np
import pytest

from moodwire.alerts.surges import Counts, Stream, find_surges
from moodwire.posts.times import MINUTE

DAY = 1_440  # minutes
CLOCK = np.arange(9 * DAY)
RHYTHM = 1 - 0.9 * np.cos(2 * np.pi * CLOCK / DAY)


def surges(own_rate, rest_rate):
    """The minute at which each starts."""
    rng, minutes = np.random.default_rng(0), CLOCK * MINUTE
    own = rng.poisson(own_rate, len(CLOCK))
    every = own + rng.poisson(rest_rate, len(CLOCK))
    stream = Stream(Counts(minutes, every), Counts(minutes, np.minimum(every, 1)))
    found = find_surges(Counts(minutes[own > 0], own[own > 0]), stream, 0)
    assert not found or find_surges(Counts(minutes, own), None, 0), "the first look must let every surge through"
    return [surge.since // MINUTE for surge in found]


def during(start, length, clock=CLOCK):
    return (clock >= start) & (clock < start + length)


@pytest.mark.parametrize(
    ("own", "rest"),
    [
        pytest.param(100 * RHYTHM, 500, id="daily rhythm"),
        pytest.param(20 * RHYTHM, 0, id="daily rhythm of a term that is the whole stream"),
        pytest.param(5 + 45 * (CLOCK > 3 * DAY), 50 + 450 * (CLOCK > 3 * DAY), id="the whole stream grows"),
        pytest.param(20 * ~during(2 * DAY, 2 * DAY), 0, id="collection resumes"),
        pytest.param(300 * (CLOCK % 60 == 0), 0, id="hourly batches"),
        pytest.param(50 * (CLOCK > 5 * DAY), 0, id="an archive begins"),
    ],
)
def test_no_surge(own, rest):
    assert surges(own, rest) == []


@pytest.mark.parametrize("rest", [0, 50])
@pytest.mark.parametrize("at", [90, 3 * DAY, 3 * DAY + 720])
def test_a_surge_is_found_once_at_any_hour(at, rest):
    (since,) = surges(3 * RHYTHM + 40 * during(at, 120), rest * RHYTHM)
    assert at - 5 <= since <= at


@pytest.mark.parametrize("cycle", [DAY, 7 * DAY])
def test_a_regular_peak_is_a_surge_only_the_first_time(cycle):
    assert len(surges(2 + 40 * during(600, 20, CLOCK % cycle), 50)) == 1
