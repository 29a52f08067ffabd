"""Copies: how many templated posts are marked among real ones, and how many real posts are."""

import re
from random import Random
from string import ascii_letters, digits

from experiments.common import rows, table
from moodwire.copies.window import CopyFinder
from moodwire.posts.batches import batched
from moodwire.text.patterns import fill

POSTS_A_CAMPAIGN = 500
TEMPLATES = {
    "giveaway": "GIVEAWAY! Follow and share to win <n> gift cards, ends in <n> hours <tags> <link>",
    "giveaway, short": "Win <n> free coins now! <tags> <link>",
    "giveaway, with handles": "<handles> you have been picked for our $<n> prize, claim it here <link> <tags>",
    "giveaway, with names": "Congrats <word>! You just won <n> tokens in our weekly draw, claim yours before <word> does <link>",
    "giveaway, reworded": "{Huge|Big|Massive} airdrop {today|tonight|now}! The first <n> people to {join|enter} get <n> "
    "tokens each, so {hurry|be quick} and tell your friends <emoji> <tags> <link>",
    "giveaway, with a code": "Get <n>% off everything in the shop with code <code> <emoji> <link> <tags>",
    "price bot": "Bitcoin price: $<price> ({+|-}<price>%) <emoji> <tags> <link>",
    "price bot, no link": "{BTC|ETH|SOL} is {up|down} <price>% at $<price> <tags>",
    "price bot, cashtags": "{$BTC|$ETH|$ADA} <price> USD | 24h {+|-}<price>%",
    "weather bot": "Wind <price> mph {N|NE|E|SE|S|SW|W|NW}. Pressure <price> hPa, {rising|falling|steady}. Temperature "
    "<price> C. Rain today <price> mm. Humidity <n>%",
    "Spanish": "¡Sorteo! Síguenos y comparte para ganar <n> euros antes del día <n> <tags> <link>",
    "Arabic": "سحب على <n> ريال، تابع الحساب وأعد النشر لتدخل السحب <tags> <link>",
}
REAL_SETS = (
    *("pool/hc-corpora", "airline/test", "pool/sentiment140", "tweeteval/test", "imdb/test", "zh-waimai/all"),
    *("umsab-es/train", "umsab-ar/train", "topics-crisislex-t6/all", "pool/bitcoin-2018"),
)


def originals_of(texts):
    finder = CopyFinder()
    return [place for some in batched(texts) for place in finder(some)]


def campaign(template, words, rng):
    def some(make, most):
        return [" ".join(make() for _ in range(rng.randint(1, most))) for _ in range(2_000)]

    lists = {
        "n": some(lambda: str(rng.randint(2, 5_000)), 1),
        "price": some(lambda: f"{rng.uniform(0, 2_000):,.2f}", 1),
        "word": words,
        "tags": some(lambda: f"#{rng.choice(words)}", 4),
        "handles": some(lambda: f"@{rng.choice(words)}{rng.randint(0, 99)}", 3),
        "link": some(lambda: f"https://t.co/{''.join(rng.choices(ascii_letters + digits, k=10))}", 1),
        "code": some(lambda: "".join(rng.choices(ascii_letters + digits, k=6)), 1),
        "emoji": some(lambda: rng.choice("🚀🎁🔥📈📉💰"), 3),
    }
    return [fill(template, lists, rng) for _ in range(POSTS_A_CAMPAIGN)]


def distinct_texts(data, name):
    """Without retweets, which are never marked."""
    return list(dict.fromkeys(row["text"] for row in rows(data, name) if not re.match(r"RT @", row["text"])))


def copies(data):
    rng, chatter = Random(0), distinct_texts(data, "pool/hc-corpora")
    words = sorted({word for text in chatter[:5_000] for word in text.split() if word.isalpha()})
    posts = [(None, text) for text in chatter]
    posts += [(name, text) for name, template in TEMPLATES.items() for text in campaign(template, words, rng)]
    rng.shuffle(posts)
    marked = [
        name
        for (name, _), place in zip(posts, originals_of([text for _, text in posts]), strict=True)
        if place is not None
    ]
    table(("template", "share marked"), ((name, marked.count(name) / POSTS_A_CAMPAIGN) for name in TEMPLATES))

    def real(name):
        found = originals_of(distinct_texts(data, name))
        return name, len(found), f"{1 - found.count(None) / len(found):.2%}"

    table(("set", "distinct posts", "marked"), map(real, REAL_SETS))
