package policy

const (
	// MaxSize bounds a policy's text. The text and the rules that it gives
	// travel in one record, which has a limit of its own.
	MaxSize = 64 << 10
	// maxRulesSize bounds the text and its rules together, since an alias can
	// repeat a long list many times.
	maxRulesSize = 3 * MaxSize
	// ruleOverhead is the most that a record spends on framing one rule.
	ruleOverhead = 4
)
