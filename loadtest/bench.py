"""`make bench`: every interface, beside its peers, in one run. All load goes to 127.0.0.1."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import moodwire  # noqa: F401 (first, for the settings that it gives ONNX Runtime)
from experiments.common import main
from loadtest import bench_library, bench_services, bench_sizes

SECTIONS = {
    "library": bench_library.library,
    "sizes": bench_sizes.sizes,
    "transformers": bench_library.transformers,
    "score": bench_library.score_command,
    "learning": bench_library.learning,
    "rest": bench_services.rest,
    "kafka": bench_services.kafka,
    "emergence": bench_services.emergence,
    "large": bench_services.large_store,
}

if __name__ == "__main__":
    main(SECTIONS, __doc__, on_request=("large",))
