"""With this folder on PYTHONPATH, the tracking process plays scripts in place of videos."""

import sys

if "lectrack.jobs.isolation" in sys.orig_argv:
    import scripted_api

    sys.modules["lectrack.api"] = scripted_api
