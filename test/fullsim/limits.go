package fullsim

import "time"

// The size of a trial.
const (
	minNodes, maxNodes = 4, 6
	stepsPerSeed       = 40
	// maxClockError keeps any two clocks well within cardstore.MaxSkew.
	maxClockError = 10 * time.Minute
	// inspectInterval paces the checks while no record moves.
	inspectInterval = 500 * time.Millisecond
)

// What the product promises.
const (
	// healingTime is how soon after the last fault all nodes agree.
	healingTime = 10 * time.Second
	// reunionTime comes before that if nodes have forgotten each other. A node dials a lost --join address by
	// chance, here once in 15 s or less on average.
	reunionTime = 5 * time.Minute
	// ledgerHealingTime is how soon after that the voters commit again.
	ledgerHealingTime = 10 * time.Second
	// reloadTime is how soon a node uses a credential that has been replaced.
	reloadTime = 5 * time.Second
	// writeDelay is how soon what a node has heard is on its disk.
	writeDelay = 100 * time.Millisecond
)
