package ledger

import "time"

// Raft. The timeouts allow for round trips of half a second.
const (
	// electionTimeout is how long a leader may be silent. Raft waits up to three
	// times as long before it calls an election.
	electionTimeout = time.Second
	// commitNotice is how soon an idle leader tells of a commit.
	commitNotice = 250 * time.Millisecond
	// A snapshot is taken every snapshotEvery commands, and trailingCommands stay
	// in the log for voters that are a little behind.
	snapshotEvery    = 4096
	trailingCommands = 1024
	commandsPerCall  = 8
	// maxVoters bounds the group. Further nodes that offer to vote wait until a member is
	// removed.
	maxVoters = 7
)

// Time.
const (
	// tickInterval is how often a voter looks for work, and so how long records
	// gather into one command.
	tickInterval = 250 * time.Millisecond
	// checkpointInterval is the least time between two checkpoints of one voter,
	// unless somebody has asked it where the history ends.
	checkpointInterval      = 10 * time.Second
	askedCheckpointInterval = time.Second
	// rescanInterval is how often a leader compares the whole cache with the
	// history, for what a budget held back.
	rescanInterval = time.Hour
	// reopenDelay is how long a voter stays out after its disk has failed.
	reopenDelay = 10 * time.Second
	// leaderlessGrace is how long a voter has no leader before that is a problem.
	leaderlessGrace = 10 * time.Second
	// lossNotice is how long every node tells of a lost history, from the last
	// checkpoint of it.
	lossNotice = 7 * 24 * time.Hour

	// applyTimeout outlasts an election.
	applyTimeout   = 8 * time.Second
	commitTimeout  = 4 * time.Second
	reportTimeout  = 5 * time.Second
	connectTimeout = 3 * time.Second
	// backlogConnectTimeout is how long a new leader waits for a voter that may be dead.
	backlogConnectTimeout = 1500 * time.Millisecond
	// backlogFetchTimeout is how long it reads the backlogs of those that answer.
	backlogFetchTimeout = 5 * time.Minute
	// messageTimeout bounds the wait for one message, or for a peer to take one.
	messageTimeout = 10 * time.Second
	// maxKeyWait is how long one reading of the history may wait, in all, for keys that do not come.
	maxKeyWait = 6 * time.Second
	// readerTimeout is how long the reader of a history may pause.
	readerTimeout = 5 * time.Minute
	// hedgeDelay is the head start that each voter gets over the next to answer.
	hedgeDelay = 300 * time.Millisecond
	// reverseConnLife is short enough that a NAT does not drop an idle reverse connection.
	reverseConnLife  = time.Minute
	reverseDialRetry = time.Second
	lockTimeout      = time.Second
)

// Size.
const (
	// dailyBudget is what one namespace may add to the history in a day, UTC. An
	// entry costs at least minEntryCost.
	dailyBudget  = 64 << 20
	minEntryCost = 1024
	// maxBacklog bounds one namespace's records that wait, on disk, for a quorum. It is more
	// than the history would accept of them in a day.
	maxBacklog = 2 * dailyBudget
	// maxInbox bounds the records that wait in memory for the next tick. Past it
	// the voter reads them from the cache.
	maxInbox = 32 << 20
	// batchSize is the size at which a command, or one read or write of the
	// file, takes no further entry.
	batchSize = 1 << 20

	maxCallSize  = 512 << 10
	maxEntrySize = 16 << 20
	// maxCalls bounds the calls that a voter serves at once for nodes that do not vote.
	maxCalls = 64
	// reverseConnsPerVoter is how many connections a voter keeps open to each other voter,
	// for that one to use.
	reverseConnsPerVoter = 2
)

// scanBatch is how many records of the cache are held at once in a scan.
const scanBatch = 1024
