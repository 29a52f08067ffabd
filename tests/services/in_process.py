"""The whole of `serve` in the test's own process. No worker runs, so a test says when each chore is done."""

from contextlib import ExitStack

from starlette.testclient import TestClient

from moodwire.posts.records import RecordReader
from moodwire.posts.times import DAY, now
from moodwire_services.featurizer.topic_learning import TopicLearning
from moodwire_services.runtime.assembly import Process
from moodwire_services.runtime.settings import ServiceSettings, StoreSettings
from moodwire_services.scorer.alerting import Alerting
from moodwire_services.scorer.chores import FillingIn
from moodwire_services.store import search_index
from moodwire_services.store.counters import Counter
from moodwire_services.store.retention import Retention, expire_history, expire_posts
from tests.launchers import Api

NOON = 1_772_625_600_000  # Wednesday 2026-03-04T12:00Z
RETENTION = Retention(7 * DAY, 10**6, 400 * DAY)


class InProcess(Api):
    def __init__(self, router, data_dir, url=None):
        self.url = url
        self._router, self._store = router, StoreSettings(data_dir=data_dir, database=url)
        self._start()

    def _start(self):
        self._resources = ExitStack()
        process = Process("serve", ServiceSettings(port=0), self._store, self._router, self._resources)
        process.add_gateway(RecordReader())
        self.http = self._resources.enter_context(TestClient(process.app, base_url="http://localhost"))
        self.parts = parts = process.parts
        self.database = parts.database
        self.alerting = Alerting(self.database)
        self._head_learning = parts.head_learning()
        self._topic_learning = TopicLearning(self.database, self._router, parts.topics, parts.metrics, lambda: True)

    def close(self):
        self._resources.close()

    def restart(self):
        self.close()
        self._start()

    def send(self, *items):
        return self.post_items("/v1/posts", list(items))

    def label(self, *items):
        answer = self.post_items("/v1/feedback", list(items))
        assert answer["errors"] == []
        return answer["ids"]

    def watch(self, name, **definition):
        self.http.put(f"/v1/watch/{name}", json=definition).raise_for_status()
        self.fill_in()

    def fill_in(self):
        filling_in = FillingIn(self.database, self.parts.rescorer, self.alerting)
        while filling_in.step() < 0.1:
            pass

    def index(self):
        while search_index.extend(self.database):
            pass

    def rescore(self):
        list(self.parts.rescorer.rescore_all())

    def learn_labels(self):
        while self.parts.heads.place_in_log < self.database.counter(Counter.FEEDBACK):
            self._head_learning.step()

    def learn_topics(self):
        self._topic_learning.step()

    def pass_days(self, days, retention=RETENTION):
        """Expires whatever would be due by then."""
        for expire in (expire_posts, expire_history):
            while expire(self.database, retention, now() + days * DAY):
                pass
