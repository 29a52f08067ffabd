"""Telling languages apart, and what the six cost, with no language given."""

import json
import time
from collections import Counter
from pathlib import Path

from sklearn.metrics import f1_score
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import moodwire
from experiments.common import rows, table
from moodwire.posts.labels import CLASSES

SIX = ("es", "pt", "fr", "de", "it", "ar")
UNREAD_SENTENCES = Path(__file__).parents[1] / "tests" / "cases" / "unread-languages.jsonl"
ROUNDS = 11


def routing(data):
    """A skipped post counts as wrong."""
    analyzer = moodwire.load()
    lines = []
    for language, name in [("en", "tweeteval"), *((language, f"umsab-{language}") for language in SIX)]:
        posts = rows(data, f"{name}/test")
        results = analyzer.score([post["text"] for post in posts])
        labels = [result["label"] or "skipped" for result in results]
        found = Counter(result["lang"] for result in results)
        f1 = f1_score([post["label"] for post in posts], labels, labels=list(CLASSES), average="macro")
        shares = (1 - labels.count("skipped") / len(posts), found[language] / len(posts), found["en"] / len(posts))
        lines.append((name, *(f"{share:.2%}" for share in shares), float(f1)))
    table(("test file", "scored", "taken for its language", "taken for English", "macro F1"), lines)

    sentences = [json.loads(line) for line in UNREAD_SENTENCES.read_text("utf-8").splitlines()]
    results = analyzer.score([sentence["text"] for sentence in sentences])
    written = Counter(sentence["lang"] for sentence in sentences)
    scored = Counter(sentence["lang"] for sentence, result in zip(sentences, results, strict=True) if result["label"])
    table(("unread language", "sentences", "wrongly scored"), ((code, written[code], scored[code]) for code in written))


def speed(data):
    """Processor time, the least of several rounds that take turns."""
    analyzer, vader = moodwire.load(), SentimentIntensityAnalyzer()
    texts = {language: [post["text"] for post in rows(data, f"umsab-{language}/train")] for language in SIX}
    texts["the six, mixed"] = [text for six in zip(*texts.values(), strict=True) for text in six]
    english = [post["text"] for post in rows(data, "tweeteval/test")][:5000]
    jobs = {
        "VADER, on English": (lambda posts: list(map(vader.polarity_scores, posts)), english),
        "en": (analyzer.score, english),
        **{name: (analyzer.score, posts) for name, posts in texts.items()},
    }
    least = dict.fromkeys(jobs, float("inf"))
    for _ in range(ROUNDS):
        for name, (score, posts) in jobs.items():
            started = time.process_time()
            score(posts)
            least[name] = min(least[name], (time.process_time() - started) / len(posts))
    vaders = least["VADER, on English"]
    lines = ((name, f"{1e6 * seconds:.1f}", f"{vaders / seconds:.2f}") for name, seconds in least.items())
    table(("posts", "µs a post", "speed over VADER's"), lines)
