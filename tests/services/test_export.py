from contextlib import closing

import pytest

import moodwire
from moodwire.models.router import Router
from moodwire.posts.labels import CLASSES, NEGATIVE, POSITIVE
from moodwire_services.cli.teaching import export
from moodwire_services.runtime.settings import StoreSettings
from tests.library.labelling import UNSEEN_SLANG, bus_posts, slang
from tests.services.in_process import InProcess

TEXTS = [*(one.text for one in bus_posts(100, seed=1)), *UNSEEN_SLANG, slang(POSITIVE)[0].text]


def items(labels):
    return [{"text": one.text, "label": CLASSES[one.label], "review": one.fair} for one in labels]


def served(app, texts=TEXTS):
    return app.post_items("/v1/sentiment/batch", [{"text": text} for text in texts])["results"]


@pytest.fixture
def taught(app):
    app.label(*items(bus_posts(150, fair=True) + slang(POSITIVE)))
    return app


def test_an_exported_folder_gives_the_servers_results(taught, tmp_path):
    taught.learn_labels()
    export(StoreSettings(tmp_path), tmp_path / "folder")
    results = moodwire.load(tmp_path / "folder").score(TEXTS)
    assert results == served(taught)
    assert results[0]["model"].endswith("+170")


def test_export_learns_what_the_server_had_not_yet(taught, tmp_path):
    export(StoreSettings(tmp_path), tmp_path / "folder")
    assert moodwire.load(tmp_path / "folder").score(UNSEEN_SLANG)[0]["label"] == "positive"


@pytest.fixture
def restarted(taught, tmp_path):
    """The same store, served with the folder that was exported from it."""
    export(StoreSettings(tmp_path), tmp_path / "folder")
    taught.close()
    with closing(InProcess(Router.open([tmp_path / "folder"]), tmp_path)) as app:
        app.learn_labels()
        yield app


def test_a_server_on_its_own_export_counts_no_label_twice(restarted, tmp_path):
    assert served(restarted) == moodwire.load(tmp_path / "folder").score(TEXTS)


def test_a_server_goes_on_learning_on_top_of_a_folder(restarted):
    restarted.label(*items(slang(NEGATIVE, "snorvy")))
    restarted.learn_labels()
    results = served(restarted, ["the concert was snorvy", "the concert was glorptastic"])
    assert [result["label"] for result in results] == ["negative", "positive"]


def test_export_asks_for_the_model_that_the_server_used(restarted, tmp_path):
    restarted.label(*items(slang(NEGATIVE, "snorvy")))
    restarted.learn_labels()
    with pytest.raises(moodwire.InvalidInput, match="--model"):
        export(StoreSettings(tmp_path), tmp_path / "second")


def test_corrections_are_judged_against_posts_that_have_just_arrived(app):
    for park in range(2):
        app.send(*({"text": f"a walk in park {park}, day {day}"} for day in range(1000)))
    app.label({"text": "what a walk", "label": "positive"})
    app.learn_labels()
    app.send(*({"text": one.text} for one in bus_posts(900)))
    app.label(*items(slang(NEGATIVE, "terminus")))
    app.learn_labels()
    assert served(app, ["the terminus opens at nine"])[0]["label"] == "neutral"
