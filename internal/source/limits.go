package source

import "time"

const (
	// checkInterval paces fetches and health checks, and checkTimeout ends each.
	checkInterval = 2 * time.Second
	checkTimeout  = 2 * time.Second

	// fetchTimeout ends a [Fetch], which may cross the internet and is not repeated.
	fetchTimeout = 15 * time.Second

	// failuresToDown is how many checks in a row must fail to mean "down".
	failuresToDown = 3

	// pollInterval paces the looks at files. A folder waits one more interval
	// for each filesPerInterval files, which bounds its idle cost.
	pollInterval     = 250 * time.Millisecond
	filesPerInterval = 1000

	// settleTime is how long a save in progress gets to finish, before a
	// missing or bad file is believed.
	settleTime = 200 * time.Millisecond

	// timestampGrain is the coarsest modification time among file systems.
	timestampGrain = 2 * time.Second

	// maxFileSize bounds a file, which may hold an array of cards.
	maxFileSize = 16 << 20

	maxRedirects = 5

	// maxHealthBody bounds what is read of a health check's answer, in order to
	// keep its connection.
	maxHealthBody = 64 << 10

	// maxErrorsShown bounds the errors that are joined into one.
	maxErrorsShown = 10
)
