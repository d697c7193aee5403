"""The method: survey, follow, search, re-identify, settle. No Prefect, no SQL, no network."""
