"""What the store should hold, kept in the plainest way: a dict of posts, searched in full for every question."""

import re
from dataclasses import dataclass, field

import moodwire

SCORES = {"negative": -1.0, "neutral": 0.0, "positive": 1.0}
# The posts that open with the same one of these are copies of each other, and no others are.
CAMPAIGNS = ("Follow us to win", "The price of coffee")


def campaign_of(post):
    return None if post.repost_of else next((opening for opening in CAMPAIGNS if post.text.startswith(opening)), None)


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
    copy_of: str | None = None


class NaiveStore:
    def __init__(self, router):
        self._analyzer = moodwire.Analyzer(router)
        self.terms = {}
        self.posts = {}  # in the order of storing
        self.deleted = set()
        self.muted = set()
        self.corrections = {}  # by post id: the text that was labelled, its own target then, and the label

    def send(self, batch):
        latest = {}
        for post in batch:
            earlier = latest.get(post.id) or self.posts.get(post.id)
            if post.id in self.deleted or (earlier and post.version <= earlier.version):
                continue
            if not earlier and post.repost_of in self.deleted:
                self.deleted.add(post.id)
                continue
            if earlier:
                post.author = post.author or earlier.author
                post.repost_of = post.repost_of or earlier.repost_of
                post.created_at = post.created_at or earlier.created_at
            latest[post.id] = post
            self._score(post)

        old = {post_id: self.posts.pop(post_id) for post_id in latest if post_id in self.posts}
        for post_id, before in old.items():
            was_an_original = before.retained and not before.copy_of and campaign_of(before)
            if was_an_original and campaign_of(latest[post_id]) == campaign_of(before):
                self.posts[post_id] = latest.pop(post_id)
        self._replace_originals(old.keys() - self.posts.keys())
        for post in latest.values():
            originals = (one.id for one in self.retained() if not one.copy_of and campaign_of(one) == campaign_of(post))
            post.copy_of = campaign_of(post) and next(originals, None)
            self.posts[post.id] = post

    def delete(self, *post_ids):
        self.deleted.update(post_ids)
        gone = {post_id for post_id in post_ids if self.posts.pop(post_id, None)}
        for post_id in gone:
            self.corrections.pop(post_id, None)
        self._replace_originals(gone)
        if reposts := [post.id for post in self.posts.values() if post.repost_of in post_ids]:
            self.delete(*reposts)

    def _replace_originals(self, gone):
        orphans = [post for post in self.retained() if post.copy_of in gone]
        heirs = {post.copy_of: post for post in orphans}
        for post in orphans:
            heir = heirs[post.copy_of]
            post.copy_of = None if post is heir else heir.id
            if post is heir:
                self.posts[post.id] = self.posts.pop(post.id)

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

    def select(
        self, topic=None, label=None, reposts=None, author=None, q=None, lang=None, copies=None, muted="exclude"
    ):
        """Each selected post that counts, with its label and score."""
        found = []
        for post in self.posts.values():
            verdict = self.verdicts(post).get(topic)
            words = re.findall(r"\w+", post.text.lower())
            if (
                verdict
                and label in (None, verdict[0])
                and reposts in (None, "only" if post.repost_of else "exclude")
                and copies in (None, "only" if post.copy_of else "exclude")
                and muted in ("include", "only" if post.author in self.muted else "exclude")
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
