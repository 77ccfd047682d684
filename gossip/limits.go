package gossip

import (
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// The shape of the network.
const (
	// fanout is how many links a node dials within its region. Others dial it
	// too, so it has twice as many on average.
	fanout = 3
	// A node with more than maxDegree links in its region has some closed by its peers. That
	// happens to the node that all others joined through, for instance.
	maxDegree = 3 * fanout
	// regionLinks is how many links stay between two regions.
	regionLinks = 2
	// maxFarLinks is how many links to other regions a node has before it stops
	// seeking more, and relies on reaching a region through a third.
	maxFarLinks = 16
	// maxPoolSize caps a region's pool. Further nodes live on links alone.
	maxPoolSize = 256
	// poolFanout is how many members hear a piece of the pool's gossip in one round.
	poolFanout = 6

	maxConnections = 4096
	// A team's pods share a credential, but no one credential can fill a node.
	maxConnectionsPerCredential = maxConnections / 4
	maxLinksPerCredential       = record.MaxLinks / 8

	maxHandshakes = 256
	// maxOffences is how many credentials are remembered for a hostile record, and
	// maxOffencesShown how many of them status names.
	maxOffences      = 4096
	maxOffencesShown = 32
	// maxJoinDials is how many --join addresses are tried in one tick.
	maxJoinDials = 4
	// recentLosses is how many of a region's lost nodes are favoured in redialling.
	recentLosses = 8
)

// Time.
const (
	tickInterval = 500 * time.Millisecond
	// announceInterval merges a burst of link changes into one node record.
	announceInterval = 20 * time.Millisecond
	// announceDelay is how long a change that affects no node's contact is delayed.
	announceDelay = 2 * time.Second
	// After graphRebuildBurst walks in a row, they are graphRebuildPace apart for each node
	// known, but at most a tick.
	graphRebuildBurst = maxDegree
	graphRebuildPace  = 2 * time.Millisecond
	// farDialDelay is how long a link between regions is left to the node whose turn it is.
	farDialDelay = 5 * time.Second
	// A stopping node waits handoverWait for others to take over its links, and looks
	// every handoverPoll.
	handoverWait = 1500 * time.Millisecond
	handoverPoll = 20 * time.Millisecond

	connectTimeout   = 3 * time.Second
	handshakeTimeout = 10 * time.Second
	requestTimeout   = 5 * time.Minute
	// A starting node is ready after readyWait whatever its peers do, or after
	// maxReadyWait while its first sync is bringing agents.
	readyWait    = 10 * time.Second
	maxReadyWait = time.Minute
	// resumeTime is how long a first sync that broke off still counts as under way.
	resumeTime = 10 * time.Second

	// A link that has been silent for this long is pinged: heartbeat where no pool
	// watches its peer, and slowHeartbeat, for a broken path, where one does.
	heartbeat     = 2 * time.Second
	slowHeartbeat = 5 * time.Second
	// A ping has pingTimeout to be answered, or suspectTimeout once the pool has
	// declared the peer dead.
	pingTimeout    = 3 * time.Second
	suspectTimeout = 1500 * time.Millisecond

	// Retries of an address that would restore contact stay fastRetry apart for ever, so
	// that a partition of any length heals within seconds. Others back off.
	fastRetry = time.Second
	slowRetry = time.Minute
	// turnInterval is the time that one round of redials has to restore contact
	// before the next begins. None waits longer than maxTurnWait.
	turnInterval = time.Second
	maxTurnWait  = 4 * time.Second
	// resolveInterval is how often a --join name is looked up.
	resolveInterval = 3 * time.Second

	// sendIDDelay is how long a change has to arrive by its tree before other links
	// announce it. It is more than the way between any two regions takes.
	sendIDDelay = 200 * time.Millisecond
	// duplicateFetchDelay is how long a link waits for another to fetch a record before it
	// fetches it too.
	duplicateFetchDelay = time.Second
	// auditInterval is the mean time between comparisons with a random node.
	auditInterval = 2 * time.Minute
	// snapshotLife is how long a snapshot is kept for a peer's next question.
	snapshotLife = 10 * time.Second
	// banTime is how long a peer that sent a hostile record is refused.
	banTime = time.Minute
	// revokedCloseDelay is how long a revoked link stays open, for the revocation to cross.
	revokedCloseDelay = 600 * time.Millisecond
	// outdatedLinkLife is how long a link made with an old credential or id is kept, for a
	// new one to take its place.
	outdatedLinkLife = 5 * time.Second

	// The pool probes a member and gossips once in each probeInterval. It declares
	// a suspect dead after suspicionRounds of them for each tenfold of its size.
	suspicionRounds = 2
	probeInterval   = 500 * time.Millisecond
	probeTimeout    = probeInterval / 2
	poolIdleLife    = 5 * time.Minute

	// notableSkew is the difference between clocks that status reports.
	notableSkew = time.Minute
	// problemLife is how long a passing event stays in status.
	problemLife = 10 * time.Minute
)

// The size of messages and queues.
const (
	// A frame is filled up to frameBudget, and its last item may be a whole blob.
	frameBudget  = 1 << 20
	maxFrameSize = frameBudget + record.MaxBlobSize + 64<<10
	// streamBuffer is small, since TLS holds a whole record beneath it.
	streamBuffer = 64

	// A peer that is further behind than these gets a reconcile, not a queue.
	maxOutbox    = 1024
	maxInboxSize = 8 << 20

	// maxEager is the largest batch whose new cards are sent without being asked for.
	maxEager = 16

	// One request names at most maxBatch prefixes, records or blobs, and cards are
	// verified once they add up to maxBatchSize.
	maxBatch     = 256
	maxBatchSize = 8 << 20

	// A prefix with at most maxListed records is described by their ids.
	maxListed = 48
	maxDigits = 15

	maxPacketSize = 4096
	packetQueue   = 32
)

// Surveys.
const (
	// surveyTimeout is how long the node that asks waits for answers.
	surveyTimeout = 3 * time.Second
	// A node holds answers back for echoBatchDelay, to send them as one. After that it
	// passes on what it has at each surveyTick.
	echoBatchDelay = time.Second
	surveyTick     = 100 * time.Millisecond
	// A node remembers a survey for surveyLife, and at most maxSurveys of them, which bounds
	// their rate. No one link, nor the API, may use over half of them.
	surveyLife        = 2 * surveyTimeout
	maxSurveys        = 256
	maxSurveysPerLink = maxSurveys / 2
	// A node takes in echoBytesPerNode bytes of one survey's answers for each node in
	// contact, and for spareEchoNodes that it has not yet heard of.
	echoBytesPerNode = 512
	spareEchoNodes   = 16

	// Frames past these bounds are dropped, and read as silence.
	maxSurveySize = 2 << 10
	maxEchoSize   = 256 << 10
	surveyQueue   = 256
	maxSurveyLoad = 1 << 20 // in one link's outbox
)
