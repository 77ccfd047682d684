package mcptools

const (
	defaultLimit = 5
	// maxLimit is the most agents in one result.
	maxLimit = 10
	// summarySkills is the most skills that a summary names.
	summarySkills = 5
	// maxBatch is the most messages in one batch.
	maxBatch = 100
)

// Sizes are in bytes of JSON.
const (
	// summaryBudget bounds the card text of one agent in a list, and cardBudget
	// that of one card. headBudget is the part that may go before its skills,
	// and skillBudget what any one skill may take.
	summaryBudget = 2 << 10
	cardBudget    = 16 << 10
	headBudget    = 8 << 10
	skillBudget   = 3 << 10
	// listBudget keeps one long list from crowding out all that follows it.
	listBudget = 1 << 10
	// valueOverhead is charged for each value, for its key and punctuation.
	valueOverhead = 24

	wordSize     = 100
	urlSize      = 512
	sentenceSize = 400
	proseSize    = 1500
)
