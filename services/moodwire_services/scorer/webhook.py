"""Posting each alert to a URL, at least once."""

from moodwire.posts.times import SECOND
from moodwire_services.errors import Unavailable
from moodwire_services.store import alerts
from moodwire_services.store.alert_views import view_alert
from moodwire_services.store.database import Database

_RETRY_AFTER = 30 * SECOND


class Webhook:
    def __init__(self, database: Database, url: str) -> None:
        self._database = database
        self._url = url

    def deliver(self) -> float:
        import httpx  # only those who have a webhook pay for the import

        row = alerts.claim_delivery(self._database, _RETRY_AFTER)
        if row is None:
            return 1.0
        alert = view_alert(self._database, row)
        # Chat webhooks show `text`. It holds no post, whose mentions and links they would act on.
        text = alert.headline()
        # `meta` is the user's own data, and a webhook is often somebody else's service.
        body = {"text": text, **alert.model_dump(exclude={"posts": {"__all__": {"meta"}}})}
        try:
            status = httpx.post(self._url, json=body, timeout=10).status_code
        except httpx.HTTPError as error:  # its message may hold the URL, which is often a secret
            raise Unavailable(f"the webhook failed: {type(error).__name__}") from None
        if status >= 300:
            raise Unavailable(f"the webhook answered {status}")
        alerts.mark_delivered(self._database, row.id)
        return 0
