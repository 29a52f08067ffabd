from collections.abc import Sequence

from moodwire.models.router import Router
from moodwire.text.groups import LanguageGroup
from moodwire_services.store.stored import StoredResult


def by_language(router: Router, results: Sequence[StoredResult]) -> list[LanguageGroup]:
    """The texts of stored posts, each with the lexicon of the language that it was scored in."""
    return router.grouped((result["text"] for result in results), (result["lang"] for result in results))
