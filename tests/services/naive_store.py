"""What the store should hold, kept in the plainest way: a dict of posts, searched in full for every question."""

import re
from dataclasses import dataclass, field

import moodwire

SCORES = {"negative": -1.0, "neutral": 0.0, "positive": 1.0}


@dataclass
class NaivePost:
    id: str
    text: str
    version: int
    created_at: int
    topic: str | None
    author: str | None
    repost_of: str | None
    retained: bool = True
    own_target: str | None = None
    own: tuple = (None, None)  # label and score
    terms: dict = field(default_factory=dict)  # by name: label and score
    excluded: bool = False
    lang: str | None = None


class NaiveStore:
    def __init__(self, router):
        self._analyzer = moodwire.Analyzer(router)
        self.terms = {}
        self.posts = {}  # in the order of storing
        self.deleted = set()
        self.corrections = {}  # by post id: the text that was labelled, its own target then, and the label

    def send(self, post):
        earlier = self.posts.get(post.id)
        if post.id in self.deleted or (earlier and post.version <= earlier.version):
            return
        if not earlier and post.repost_of in self.deleted:
            self.deleted.add(post.id)
            return
        if earlier:
            del self.posts[post.id]
            post.author = post.author or earlier.author
            post.repost_of = post.repost_of or earlier.repost_of
            post.created_at = post.created_at or earlier.created_at
        self.posts[post.id] = post
        self._score(post)

    def delete(self, post_id):
        self.deleted.add(post_id)
        self.posts.pop(post_id, None)
        self.corrections.pop(post_id, None)
        for repost in [post for post in self.posts.values() if post.repost_of == post_id]:
            self.delete(repost.id)

    def save_term(self, term):
        self.terms[term.name] = term
        self._analyzer.watch(self.terms.values())
        for post in self.retained():
            (result,) = self._analyzer.score([post.text])
            mentions_it = any(verdict["topic"] == term.name for verdict in result["targets"])
            if mentions_it or term.name in post.terms or post.topic == term.name:
                self._score(post)

    def delete_term(self, name):
        self.terms.pop(name, None)
        self._analyzer.watch(self.terms.values())

    def rescore(self):
        for post in self.retained():
            self._score(post)

    def retained(self):
        return [post for post in self.posts.values() if post.retained]

    def select(self, topic=None, label=None, reposts=None, author=None, q=None, lang=None):
        """Each selected post that counts, with its label and score."""
        found = []
        for post in self.posts.values():
            verdict = self.verdicts(post).get(topic)
            words = re.findall(r"\w+", post.text.lower())
            if (
                verdict
                and label in (None, verdict[0])
                and reposts in (None, "only" if post.repost_of else "exclude")
                and author in (None, post.author)
                and lang in (None, post.lang)
                and all((word.lstrip("-") in words) != word.startswith("-") for word in (q or "").split())
            ):
                found.append((post, *verdict))
        return found

    def verdicts(self, post):
        """By target, with the post's own under None."""
        verdicts = {None: post.own, **post.terms}
        if post.topic and not post.excluded:
            verdicts.setdefault(post.topic, post.own)
        text, target, label = self.corrections.get(post.id, (None, None, None))
        if text == post.text:
            corrected = {target} - {None}
            if target in (None, post.own_target) or post.own_target is None:
                corrected |= {None, post.own_target}
            verdicts |= {name: (label, SCORES[label]) for name in corrected if name in verdicts}
        return verdicts

    def _score(self, post):
        (result,) = self._analyzer.score([{"text": post.text, "topic": post.topic}])
        of_deleted_terms = {name: verdict for name, verdict in post.terms.items() if name not in self.terms}
        post.terms = of_deleted_terms | {one["topic"]: (one["label"], one["score"]) for one in result["targets"]}
        post.excluded = result.get("excluded", post.excluded and post.topic not in self.terms)
        post.own_target, post.own, post.lang = result["topic"], (result["label"], result["score"]), result["lang"]
