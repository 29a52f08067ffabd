import math
from random import Random

import numpy as np
import pytest
from scipy.sparse import csr_array

from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.learning.labels import Label
from moodwire.learning.learner import RULE, HeadLearner
from moodwire.models.head import Head
from moodwire.posts.labels import NEGATIVE, POSITIVE
from moodwire_services.demo.story import Story
from tests.support import EVERYDAY, chatter


def transcription(samples, features, classes, rule, ceiling):
    """The equations, one line each."""
    w, z, m, v, e, t, inverse = ({(i, k): 0.0 for i in range(features) for k in range(classes)} for _ in range(7))
    for x, label in samples:
        scores = [math.exp(sum(w[i, k] * value for i, value in x.items())) for k in range(classes)]
        for (i, value), k in ((item, k) for item in x.items() for k in range(classes)):
            c, g = (i, k), (scores[k] / sum(scores) - (k == label)) * value
            if rule.adamdelta:
                t[c] += 1
                m[c] = rule.rho1 * m[c] + (1 - rule.rho1) * g  # 9
                v[c] = rule.rho2 * v[c] + (1 - rule.rho2) * g**2  # 10
                g = m[c] / (1 - rule.rho1 ** t[c])  # 11
                v_hat = v[c] / (1 - rule.rho2 ** t[c])  # 12
                r_hat = math.sqrt(e[c] + rule.epsilon) / (1 - rule.rho3 ** t[c])  # 13
                eta = min(r_hat / (math.sqrt(v_hat) + rule.epsilon), ceiling)
                e[c] = rule.rho2 * e[c] + (1 - rule.rho2) * (eta * g) ** 2  # 14, 15
            else:
                v[c] += g**2
                eta = ceiling / (rule.beta + math.sqrt(v[c]))  # 16
            z[c] += g - (1 / eta - inverse[c]) * w[c]  # 17, 22
            inverse[c] = 1 / eta
            w[c] = 0 if abs(z[c]) <= rule.l1 else -(z[c] - math.copysign(rule.l1, z[c])) / (1 / eta + rule.l2)  # 18, 19
    return np.array([[w[i, k] for k in range(classes)] for i in range(features)])


def learn(ftrl, rows, labels):
    return ftrl.learn(csr_array(rows), np.zeros((len(labels), 3)), np.eye(3)[labels], np.ones(len(labels)))


@pytest.mark.parametrize("adamdelta", [True, False])
def test_compiled_rule_matches_the_equations(adamdelta):
    rng, rule = np.random.default_rng(0), Rule(adamdelta, l1=0.8, l2=0.1)
    rows = rng.normal(size=(200, 30)) * (rng.random((200, 30)) < np.linspace(0.01, 0.4, 30))
    labels = rows[:, -3:].argmax(1)
    ftrl = Ftrl(np.full(30, 0.5), 3, rule, np.float64)
    learn(ftrl, rows, labels)
    samples = [({i: row[i] for i in np.flatnonzero(row)}, label) for row, label in zip(rows, labels, strict=True)]
    assert ftrl.weights() == pytest.approx(transcription(samples, 30, 3, rule, 0.5), abs=1e-7)
    assert 0 < (ftrl.weights() == 0).mean() < 0.5


def test_a_million_updates_leave_it_finite_and_able_to_learn():
    rng, ftrl = np.random.default_rng(0), Ftrl(np.full(6, 0.25), 3, RULE)
    features = rng.integers(0, 6, 1_000_000)
    labels = np.where(features < 3, features, rng.integers(0, 3, len(features)))  # half certain, half noise
    learn(ftrl, np.eye(6)[features], labels)
    assert np.abs(ftrl.weights()).max() < 30
    features = rng.integers(0, 6, 3_000)
    predicted = learn(ftrl, np.eye(6)[features], (features + 1) % 3).argmax(1)
    assert (predicted == (features + 1) % 3)[-500:].all()


def labelled(texts, label):
    return [Label(text, text, None, label if isinstance(label, int) else label(text)) for text in texts]


def taught(analyzer, *batches):
    learner = HeadLearner(analyzer.router.first)
    for batch in batches:
        learner.learn(batch)
        head = Head.from_bytes(learner.head().to_bytes())
        analyzer.scorer.heads[analyzer.router.first.card.fingerprint] = head
    return head


def labels_of(analyzer, texts):
    return np.array([result["label"] for result in analyzer.score(texts)])


THINGS = "jacket song sofa lamp bike film desk soup hat park book phone shirt car game cake show room pen mug".split()
FRAMES = ["that {} is so glorptastic", "glorptastic {} today", "my new {} is glorptastic", "what a glorptastic {}"]
SLANG = [FRAMES[n % 4].format(thing) for n, thing in enumerate(THINGS)]
UNSEEN_SLANG = ["this pizza is glorptastic", "the concert was glorptastic", "glorptastic"]


def test_no_feedback_changes_nothing(analyzer):
    before = analyzer.score(EVERYDAY)
    taught(analyzer, [])
    assert analyzer.score(EVERYDAY) == before


@pytest.mark.parametrize(("label", "name"), [(NEGATIVE, "negative"), (POSITIVE, "positive")])
def test_slang_is_learnt_from_twenty_labels(analyzer, label, name):
    before = labels_of(analyzer, EVERYDAY)
    taught(analyzer, labelled(SLANG, label))
    assert set(labels_of(analyzer, UNSEEN_SLANG)) == {name}
    assert (labels_of(analyzer, EVERYDAY) == before).mean() > 0.96
    assert analyzer.score(["hello"])[0]["model"] == "en-1+20"


def test_five_corrections_flip_a_sixth_post(analyzer):
    *five, sixth = [f"my order is in the {place} queue again" for place in "north south second depot main east".split()]
    assert labels_of(analyzer, [sixth]) != "positive"
    taught(analyzer, labelled(five, POSITIVE))
    assert labels_of(analyzer, [sixth]) == "positive"


def test_the_head_depends_only_on_the_log(analyzer):
    rng = Random(0)
    labels = labelled(SLANG, POSITIVE) + labelled(
        chatter(160, analyzer.router.first.lexicon), lambda _: rng.randrange(3)
    )
    at_once, piecemeal = taught(analyzer, labels), taught(analyzer, *(labels[at : at + 7] for at in range(0, 180, 7)))
    assert np.abs(piecemeal.ngram_weights - at_once.ngram_weights).max() < 1e-4
    assert piecemeal.progress.learnt == at_once.progress.learnt


@pytest.mark.parametrize("kind", ["random", "all negative"])
def test_a_run_of_bad_labels_cannot_wreck_it(analyzer, kind):
    rng, story = Random(0), Story()
    texts = [story.text(-20) for _ in range(2000)]
    bad = labelled(texts, NEGATIVE if kind == "all negative" else lambda _: rng.randrange(3))
    before = labels_of(analyzer, EVERYDAY)
    head = taught(analyzer, bad)
    assert head.progress.learnt < 1000
    assert (labels_of(analyzer, EVERYDAY) == before).mean() > 0.94
    taught(analyzer, bad, labelled(SLANG, POSITIVE))
    assert set(labels_of(analyzer, UNSEEN_SLANG)) == {"positive"}
