"""Every bound of the package. Times are in seconds."""

CONNECT_TIMEOUT = 5.0
MAX_IDLE_CONNECTIONS = 4
# A node that is frozen must not hang its caller.
REQUEST_TIMEOUT = 60.0
# The longest that an agent may be silent in a call.
CALL_TIMEOUT = 600.0
# A tool asks after a task that outlasts its answer, half as often each time, for at most TASK_WAIT.
FIRST_POLL_DELAY = 0.1
MAX_POLL_DELAY = 2.0
TASK_WAIT = 600.0

# A watch has a heartbeat every 15 s.
WATCH_SILENCE = 45.0
# A sidecar that restarts is back in moments.
FIRST_RECONNECT_DELAY = 0.1
MAX_RECONNECT_DELAY = 2.0

DEFAULT_TTL = 15.0
# So that one renewal may fail.
RENEWALS_PER_TTL = 3
# Kubernetes kills a pod 30 s after it asks it to stop.
DEFAULT_DRAIN_WAIT = 25.0
# The node refuses a longer one.
MAX_DRAIN_WAIT = 3600

# These two are as in Go's Connect: the least confidence of an agent to call, unless the caller gives another, and the
# share of the best match's score and confidence that another agent must have to stand in for it.
MIN_CONFIDENCE = 0.25
MIN_RELEVANCE = 2 / 3
# A match is passed over only if it has no interface over HTTP.
MAX_MATCHES_TRIED = 10

# What one result of a tool may put before a model. Sizes are in characters.
MAX_AGENTS_SHOWN = 10
MAX_SKILLS_SHOWN = 5
NAME_SIZE = 100
SENTENCE_SIZE = 400
ID_SIZE = 1024
ERROR_SIZE = 1500
REPLY_SIZE = 50_000
