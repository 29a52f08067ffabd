"""The models that ship, and the kinds of model that a folder may hold."""

from collections.abc import Callable, Sequence
from pathlib import Path

from moodwire.models.bilstm.model import BiLstm
from moodwire.models.card import CARD_FILE, Card, naming_the_folder
from moodwire.models.effort import Effort
from moodwire.models.interface import Model

SHIPPED_FOLDER = Path(__file__).parent / "shipped"
SHIPPED = ("en", "multi")
OTHER_MODELS = "others"  # in a folder that `teach` or `export` wrote: a subfolder for each model but the first
ARCHITECTURES: dict[str, Callable[[Card, Effort], Model]] = {"bilstm": BiLstm}


def read_cards(folders: Sequence[str | Path] = ()) -> list[Card]:
    """The shipped models; or one folder's models alone; or several, with the shipped ones for other languages.

    The word `shipped` stands for no folder, so that one folder can be given beside the shipped ones.
    """
    cards = [card for folder in folders if str(folder) != "shipped" for card in _cards_in(Path(folder))]
    if cards and len(folders) == 1:
        return cards
    own_languages = {language for card in cards for language in card.languages}
    shipped = [Card.read(SHIPPED_FOLDER / name) for name in SHIPPED]
    still_needed = [card for card in shipped if not own_languages.issuperset(card.languages)]
    is_shipped_first = not folders or str(folders[0]) == "shipped"
    return still_needed + cards if is_shipped_first else cards + still_needed


def _cards_in(folder: Path) -> list[Card]:
    others = sorted(path.parent for path in folder.glob(f"{OTHER_MODELS}/*/{CARD_FILE}"))
    return [Card.read(one) for one in (folder, *others)]


def load_model(card: Card, effort: Effort = Effort.NORMAL) -> Model:
    with naming_the_folder(card.folder):
        if card.architecture not in ARCHITECTURES:
            raise ValueError(f"this moodwire has no architecture {card.architecture!r}")
        return ARCHITECTURES[card.architecture](card, effort)
