package exchange

import (
	"time"

	"github.com/a2a-node/a2a-node/record"
)

const (
	// Patience is how long a node expects a key that it has asked for.
	Patience = 3 * time.Second
	// readyPatience is how long a post waits for a new node's first sync and keys.
	readyPatience = 8 * time.Second
	// overdueAfter leaves time for a second request.
	overdueAfter = firstRetry + 2*Patience
	// repairPoll is how often a node with a bad credential or a damaged cache looks whether that is mended.
	repairPoll = time.Second
	// askDelay is how long a key's maker has for its grant to arrive unasked.
	askDelay = time.Second

	// A request that names a new key follows the last after minPause. That doubles up to maxPause while
	// they keep coming.
	minPause, maxPause = 250 * time.Millisecond, time.Minute
	// One that is not answered is repeated after firstRetry, and then ever more rarely.
	firstRetry, lastRetry = 5 * time.Second, record.BriefLease / 2

	// turnLength is how long holders have to answer before twice as many more do.
	turnLength = 500 * time.Millisecond
	// grantSize is how many bytes of parcels end a grant, and parcelSize about how many end a parcel.
	grantSize, parcelSize = 8 << 10, 128 << 10
	// keySize is about what a key takes in a parcel.
	keySize = 48
	// answerBudget is how many bytes one namespace grants to another's requests in a lease. They are weighed as a store weighs them.
	answerBudget, minAnswerCost = 8 << 20, 2048

	idle = time.Hour
)
