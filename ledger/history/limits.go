package history

const (
	// maxLineSize bounds a line of an export: an entry with a card and its
	// changes, or decades of checkpoints.
	maxLineSize = 64 << 20

	// maxChanges is how many differences between two cards are listed.
	maxChanges = 100
	// maxNameLength is how much of a member's name goes into a path.
	maxNameLength = 100

	// A narrator remembers at least this much, and at most twice as much. An
	// export's readable fields depend on these, so they are part of its format.
	rememberedCardBytes = 32 << 20
	rememberedInstances = 200_000
)
