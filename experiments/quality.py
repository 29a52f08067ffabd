"""`make quality`: the figures in docs/model.md, docs/topics.md and docs/feedback.md."""

import moodwire  # noqa: F401 (first, for the settings that it gives ONNX Runtime)
from experiments import (
    quality_alerts,
    quality_copies,
    quality_feedback,
    quality_languages,
    quality_model,
    quality_topics,
)
from experiments.common import main

SECTIONS = {
    "accuracy": quality_model.accuracy,
    "identity": quality_model.identity,
    "emotion": quality_model.emotion,
    "behaviour": quality_model.behaviour,
    "chinese": quality_model.chinese,
    "languages": quality_languages.routing,
    "languages-speed": quality_languages.speed,
    "topics": quality_topics.clustering,
    "topics-parts": quality_topics.parts,
    "topics-speed": quality_topics.assignment_speed,
    "breakouts": quality_topics.breakouts,
    "airline": quality_topics.airline,
    "copies": quality_copies.copies,
    "surges": quality_alerts.surges,
    "feedback": quality_feedback.adaptation,
    "safety": quality_feedback.safety,
    "audit": quality_feedback.spot_checks,
}

if __name__ == "__main__":
    main(SECTIONS, __doc__, on_request=("chinese",))
