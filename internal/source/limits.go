package source

import "time"

const (
	// nearInterval paces fetches and health checks of an agent beside the node,
	// and nearTimeout ends a check of one.
	nearInterval = 2 * time.Second
	nearTimeout  = 2 * time.Second
	// farInterval paces those of any other agent, where a request may cost money.
	farInterval = time.Minute
	// minInterval bounds interval=.
	minInterval = 100 * time.Millisecond

	// startWait is how long the node's start waits for agents to answer.
	startWait = 2 * time.Second

	// failuresToDown is how many checks in a row must fail to mean "down".
	failuresToDown = 3

	// rateLimitGrace is how long an agent may answer only 429 before that counts
	// as a failure. It outlasts the longest Retry-After that is honoured.
	rateLimitGrace = 15 * time.Minute

	// A card is downloaded anew after reuseIntervals intervals, or after minReuse
	// if that is longer.
	reuseIntervals = 30
	minReuse       = time.Minute

	// A field is volatile from its changesToVolatile-th change, until it stays the same for
	// fetchesToSteady fetches.
	changesToVolatile = 3
	fetchesToSteady   = 5
	// volatileInterval paces the publishing of changes to volatile fields alone.
	volatileInterval = 5 * time.Minute
	// signatureStableTime is how long new signatures on the same card must stay,
	// before they are published.
	signatureStableTime = time.Minute
	// maxFieldsShown bounds the volatile fields that a problem names.
	maxFieldsShown = 5
	// maxFieldPath bounds the path of a field whose parts are told apart.
	maxFieldPath = 80

	// pollInterval paces the looks at files. A folder waits one more interval
	// for each filesPerInterval files, which bounds its idle cost.
	pollInterval     = 250 * time.Millisecond
	filesPerInterval = 1000
	// A look that came late, for want of CPU, adds lateRest times that to the next wait, up to maxLateWait.
	lateRest    = 8
	maxLateWait = 3 * time.Second
	// keysInterval paces the looks at a jwks= file.
	keysInterval = time.Second

	// saveDelay is how long a save in progress gets to finish, before a missing or bad file
	// is reported.
	saveDelay = 200 * time.Millisecond

	// timestampGrain is the coarsest modification time among file systems.
	timestampGrain = 2 * time.Second

	// maxFileSize bounds a file, which may hold an array of cards.
	maxFileSize = 16 << 20

	// maxErrorsShown bounds the errors that are joined into one.
	maxErrorsShown = 10
)
