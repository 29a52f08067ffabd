from random import Random

import numpy as np
import pytest

from moodwire.copies.sketches import _fill_sketches, sketch
from moodwire.copies.window import WINDOW, CopyFinder, CopyWindow
from moodwire.kernels import compiling
from moodwire.text.search import fingerprints
from tests.support import EVERYDAY, chatter

GIVEAWAY = "Follow and share this post to win {} gift cards before Friday"


def is_copy(first, second):
    return CopyFinder()([first, second]) == [None, 0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (GIVEAWAY.format(5), GIVEAWAY.format(5)),
        (
            f"{GIVEAWAY.format(5)} #win https://a.example/1",
            f"@ann @bo {GIVEAWAY.format('2k').upper()}!! 🎁 #free #luck",
        ),
        ("Win 5 free coins now! #a https://a.example/1", "Win 70 free coins now! #b #c https://a.example/2"),
        ("Bitcoin price: $43,210.55 (+2.3%)", "Bitcoin price: $41,007.10 (-0.4%) 📉"),
        (f"Hello Ann! {GIVEAWAY.format(5)} at noon", f"Hello Bo! {GIVEAWAY.format(9)} at noon"),
        (
            "Síguenos y comparte esta foto para ganar 5 euros hoy",
            "siguenos y comparte esta foto para ganar 90 euros hoy",
        ),
        (
            "关注并转发这条消息就有机会赢取最新款手机共5部快来参加",
            "关注并转发这条消息就有机会赢取最新款手机共20部快来参加",
        ),
    ],
)
def test_a_template_gives_copies(first, second):
    assert is_copy(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("", ""),
        ("😡😡😡 #fail", "😡😡😡 #fail"),
        ("@AcmeAir thank you so much for the help!", "@AcmeAir thank you so much for the help!"),
        ("@AcmeAir I have been on hold for 2 hours", "@AcmeAir I have been on hold for 3 hours"),
        ("@AcmeAir flight 123 cancelled. Why? #fail", "@AcmeAir flight 88 cancelled. Why? #fail"),
        ("$200 to change a ticket?", "$75 to change a ticket?"),
        ("I really love the camera on this new phone", "I really hate the camera on this new phone"),
        ("Good morning #a #b #c #d #e #f #g #h", "Good morning #i #j #k #l #m #n #o #p"),
        ("送餐很快味道也很好", "送餐很快味道也很好"),
    ],
)
def test_what_strangers_might_both_write_is_no_copy(first, second):
    assert CopyFinder()([first, second]) == [None, None]


def test_distinct_posts_are_left_alone(model):
    texts = EVERYDAY + chatter(2_000, model.lexicon)
    assert CopyFinder()(texts) == [None] * len(texts)


def test_long_texts_are_told_apart_by_more_than_their_opening(model):
    first, second = (" ".join(EVERYDAY[:5] + chatter(300, model.lexicon, seed)) for seed in (1, 2))
    assert CopyFinder()([first, second, f"{first} So there."]) == [None, None, 0]


def test_the_marks_do_not_depend_on_the_batches():
    texts = [*EVERYDAY[:50], *(GIVEAWAY.format(n) for n in range(20))]
    Random(0).shuffle(texts)
    finder = CopyFinder()
    one_by_one = [place for text in texts for place in finder([text])]
    assert one_by_one == CopyFinder()(texts)
    assert one_by_one.count(None) == 51


def test_an_original_is_remembered_for_the_length_of_the_window():
    window, sketches = CopyWindow(), sketch(fingerprints([GIVEAWAY.format(1)] * 2))
    window.add(sketches[:1], np.array([7]))
    assert window.find(sketches, np.array([6 + WINDOW, 7 + WINDOW])).tolist() == [7, 0]


def test_sketches_are_the_same_compiled_and_interpreted(monkeypatch):
    words = fingerprints([*EVERYDAY[:40], " ".join(EVERYDAY), "比特币 $5.20 #a @b"])
    with compiling():
        compiled = sketch(words)
    monkeypatch.setattr("moodwire.copies.sketches._fill_sketches", lambda _, *rest: _fill_sketches.interpreted(*rest))
    assert sketch(words).tolist() == compiled.tolist()
