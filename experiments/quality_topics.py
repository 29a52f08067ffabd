"""Topic detection, complaints and alerts on real tweets, with the default settings."""

from collections import Counter
from random import Random

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import moodwire
from experiments.common import rows, table
from moodwire.alerts.turns import find_turns
from moodwire.posts.labels import CLASSES
from moodwire.posts.times import MINUTE, parse_time
from moodwire.topics.phrases import PhraseCounts, distinctive


def clustering(data):
    """Posts with no topic count as one more cluster."""
    trec, crises = rows(data, "topics-trec/all"), rows(data, "topics-crisislex-t6/all")
    Random(0).shuffle(crises)
    lines = []
    for name, posts in (("topics-trec", trec), ("topics-crisislex-t6", crises)):
        detection = moodwire.Detection(moodwire.load(), [post["text"] for post in posts])
        found = np.array([result["topic_id"] or 0 for result in detection])
        on_topic = np.array([post.get("on_topic", True) for post in posts])
        truth = [post["topic"] if on else "" for post, on in zip(posts, on_topic, strict=True)]
        chatter = float((found[~on_topic] > 0).mean()) if not on_topic.all() else "-"
        lines.append(
            (
                name,
                normalized_mutual_info_score(truth, found),
                len(detection.topics),
                float((found[on_topic] > 0).mean()),
                chatter,
            )
        )
    table(("set", "NMI", "topics", "on-topic posts with a topic", "chatter with a topic"), lines)
    print("\nLargest:", "; ".join(f"{topic['name']} ({topic['count']:,})" for topic in detection.topics[:12]))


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
