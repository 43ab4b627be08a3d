"""What a server counts, for Prometheus."""

from prometheus_client import Counter, Gauge, Histogram

UNFINISHED = Gauge("satplan_jobs_unfinished", "Jobs now queued or running.", ["state"])
FINISHED = Counter("satplan_jobs", "Jobs that have ended.", ["command", "status"])
SECONDS = Histogram(
    "satplan_job_seconds",
    "How long jobs ran, without their time in the queue.",
    ["command"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300),
)
REFUSED = Counter("satplan_refusals", "Requests that were refused.", ["code"])
