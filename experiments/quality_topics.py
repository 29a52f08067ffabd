"""Topic detection, complaints and alerts on real tweets, with the default settings."""

import time
from collections import Counter
from contextlib import nullcontext
from itertools import islice
from random import Random
from unittest.mock import patch

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import moodwire
from experiments.common import rows, table
from moodwire.alerts.turns import find_turns
from moodwire.copies.window import CopyFinder
from moodwire.posts.batches import batched
from moodwire.posts.labels import CLASSES
from moodwire.posts.times import MINUTE, parse_time
from moodwire.topics.learner import TopicLearner
from moodwire.topics.lsi import OnlineLsi
from moodwire.topics.phrases import PhraseCounts, distinctive


def _among(events, chatter, seed):
    """Texts with their true topics, shuffled. Chatter's is empty."""
    posts = [*events, *((text, "") for text in chatter)]
    Random(seed).shuffle(posts)
    return posts


def _crises(data):
    """In time order."""
    return [(post["text"], post["topic"] if post["on_topic"] else "") for post in rows(data, "topics-crisislex-t6/all")]


def _detected(analyzer, posts):
    """The detection, each post's topic id or 0, and its true topic."""
    detection = moodwire.Detection(analyzer, [text for text, _ in posts])
    return detection, np.array([result["topic_id"] or 0 for result in detection]), np.array([one for _, one in posts])


def _labelled_sets(data):
    trec = [(post["text"], post["topic"]) for post in rows(data, "topics-trec/all")]
    return trec, _among(_crises(data), [], 0)


def clustering(data):
    """Posts with no topic count as one more cluster."""
    trec, crises = _labelled_sets(data)
    chatter = [post["text"] for post in rows(data, "pool/hc-corpora")[-30_000:]]
    hazards = [(post["text"], post["topic"]) for post in rows(data, "pool/natural-hazards")]
    sets = {
        "topics-trec": trec,
        "topics-crisislex-t6, shuffled": crises,
        "the same, shuffled otherwise": _among(_crises(data), [], 1),
        "the same, in time order": _crises(data),
        "pool/natural-hazards among chatter": _among(hazards, chatter, 0),
    }
    analyzer, lines = moodwire.load(), []
    for name, posts in sets.items():
        detection, found, truth = _detected(analyzer, posts)
        with_a_topic = [float((found[part] > 0).mean()) if part.any() else "-" for part in (truth != "", truth == "")]
        lines.append((name, normalized_mutual_info_score(truth, found), len(detection.topics), *with_a_topic))
        print(f"\n{name}:", "; ".join(f"{topic['name']} ({topic['count']:,})" for topic in detection.topics[:9]))
    table(("set", "NMI", "topics", "on-topic posts with a topic", "chatter with a topic"), lines)


def parts(data):
    """What the word vectors and LSI each add."""
    trec, crises = _labelled_sets(data)
    reasons = [(post["text"], post.get("reason", "")) for post in rows(data, "airline/test")]

    def measured(*, vectors, lsi):
        analyzer = moodwire.load()
        for card in analyzer.router.cards:
            analyzer.router.model(card.fingerprint).lexicon.vocabulary.in_shared_space = vectors
        with nullcontext() if lsi else patch.object(OnlineLsi, "observe"):
            on_trec, on_crises, on_airline = (_detected(analyzer, posts)[1:] for posts in (trec, crises, reasons))
        (found, truth), (airline_found, reason) = on_crises, on_airline
        lost_luggage = airline_found[reason == "Lost Luggage"]
        return (
            normalized_mutual_info_score(*on_trec),
            normalized_mutual_info_score(*on_crises),
            float((found[truth == ""] > 0).mean()),
            float(np.bincount(lost_luggage)[1:].max() / len(lost_luggage)),
        )

    choices = {"terms alone": (False, False), "with LSI": (False, True), "with vectors": (True, False)}
    table(
        ("detector", "NMI, TREC", "NMI, CrisisLex", "its chatter with a topic", "lost luggage in one topic"),
        (
            (name, *measured(vectors=vectors, lsi=lsi))
            for name, (vectors, lsi) in {**choices, "with both": (True, True)}.items()
        ),
    )


def _breakouts(router, texts):
    """For each alert: its topic's name then, and the places in the stream of the batch that raised it."""
    learner, find_copies = TopicLearner(), CopyFinder()
    for batch in batched(range(len(texts)), 250):
        routing = router.route([moodwire.Post(texts[place]) for place in batch])
        read = zip(
            batch, routing.languages, routing.skipped, find_copies([texts[place] for place in batch]), strict=True
        )
        languages = {place: language for place, language, skipped, repeats in read if not skipped and repeats is None}
        groups = router.grouped([texts[place] for place in languages], languages.values())
        update = learner.learn(groups)
        names = {topic.id: topic.name for topic in update.topics}
        yield from ((names[one.topic_id], batch) for one in update.breakouts)


def breakouts(data):
    """The learner takes 250 posts at a time, and an alert counts as raised at the end of its batch."""
    router, crises = moodwire.load().router, _crises(data)
    truth = np.array([event for _, event in crises])

    def line(name, batch):
        events = Counter(event for event in truth[batch] if event)
        event = str(max(events, key=events.get, default="-"))
        return name, event, int((truth[: batch[-1] + 1] == event).sum())

    alerts = _breakouts(router, [text for text, _ in crises])
    table(("alert", "event at that time", "its posts so far"), (line(*alert) for alert in alerts))
    chatter = [post["text"] for post in rows(data, "pool/hc-corpora")[:100_000]]
    print(f"\nAlerts in {len(chatter):,} posts of chatter:", [name for name, _ in _breakouts(router, chatter)])


def assignment_speed(data):
    analyzer, lines = moodwire.load(), []
    lexicon = analyzer.router.first.lexicon
    for name in ("topics-trec/all", "topics-crisislex-t6/all", "airline/test"):
        texts, learner = [post["text"] for post in rows(data, name)][:30_000], TopicLearner()
        for batch in batched(texts):
            learner.learn(analyzer.router.grouped(batch, ["en"] * len(batch)))
        index, costs = learner.state.index(), []
        for size in (1, 1_000):
            batches = [lexicon.words(batch) for batch in islice(batched(texts[::-1], size), 1_000)]
            started = time.process_time()
            posts = sum(len(index.assign(lexicon, words)) for words in batches)
            costs.append(f"{(time.process_time() - started) / posts * 1e6:.1f}")
        lines.append((name, len(learner.state.topics), *costs))
    table(("set", "live topics", "CPU µs, a post alone", "a post among 1,000"), lines)


def complaints(analyzer, texts, results, limit=15):
    """The phrases that set the negative posts apart."""

    def phrases_of(labels):
        chosen = [index for index, result in enumerate(results) if result["label"] in labels]
        languages = [results[index]["lang"] for index in chosen]
        return PhraseCounts(analyzer.router.grouped([texts[index] for index in chosen], languages))

    negative, others = phrases_of(["negative"]), phrases_of(["neutral", "positive"])
    return [negative.spelling(phrase) for phrase in distinctive(negative, others, limit)]


def airline(data):
    analyzer, posts = moodwire.load(), rows(data, "airline/test")
    truth = np.array([CLASSES.index(post["label"]) for post in posts])
    results = list(detection := moodwire.Detection(analyzer, [post["text"] for post in posts]))

    def reason(topic):
        reasons = Counter(
            p.get("reason")
            for p, r in zip(posts, results, strict=True)
            if r["topic_id"] == topic["id"] and p.get("reason")
        )
        ((commonest, count),) = reasons.most_common(1)
        return topic["name"], topic["counts"]["negative"], commonest, count / reasons.total()

    angriest = sorted(detection.topics, key=lambda topic: -topic["counts"]["negative"])[:12]
    table(("topic", "negative posts", "commonest crowd-labelled reason", "its share"), map(reason, angriest))
    print("\nComplaints:", ", ".join(complaints(analyzer, [post["text"] for post in posts], results)))

    rng, carriers = np.random.default_rng(0), sorted({post["topic"] for post in posts})
    own = {name: np.array([post["topic"] == name for post in posts]) for name in carriers}
    minutes = np.array([parse_time(post["created_at"]) // MINUTE * MINUTE for post in posts])

    def turns(times, negative):
        distinct, places = np.unique(times, return_inverse=True)
        return len(find_turns(distinct, np.bincount(places, negative).astype(int), np.bincount(places), 0))

    def trial(planted):
        """Labels shuffled within each carrier; a planted turn adds negative posts over half an hour to one."""
        total = 0
        for name in carriers:
            times, negative = minutes[own[name]], rng.permutation(truth[own[name]] == 0)
            if name == "United" and planted:
                extra = int(np.median(times)) // MINUTE * MINUTE + rng.integers(0, 30, planted) * MINUTE
                times, negative = np.append(times, extra), np.append(negative, np.ones(planted))
            total += turns(times, negative)
        return total

    trials = {planted: [trial(planted) for _ in range(20)] for planted in (0, 40, 80)}
    table(
        ("negative posts planted", "fewest alerts in 20 shuffles", "most", "mean"),
        ((n, min(t), max(t), float(np.mean(t))) for n, t in trials.items()),
    )
