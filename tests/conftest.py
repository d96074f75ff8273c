import os

import support  # noqa: F401  (puts this environment's scripts on PATH)
from hypothesis import HealthCheck, settings
from unview.equivalence.checking import verdicts

# The tests judge our own rewrites with `check`, so its runs must not trust the checker at all.
verdicts.SECOND_OPINION = 100

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Many tests start the command, which would otherwise compile its source each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
