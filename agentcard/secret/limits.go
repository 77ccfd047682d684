package secret

const (
	// maxNamedSecrets bounds the error of Check.
	maxNamedSecrets = 10
	// A shorter value is not taken for a secret by its looks alone. The second
	// size is for places where harmless values often mix letters and digits.
	minRandomSize, minTokenSize = 6, 16
	// minPlainCredentialSize is that of the shortest credential, made of words, that a card
	// is not expected to have by chance.
	minPlainCredentialSize = 8
	// minPrefixedSize is that of the shortest word that a known form of token starts with.
	minPrefixedSize = 11
	// minPINSize is the fewest digits of a number that is a password.
	minPINSize = 4
	// These bound how far the search for a secret looks from one place.
	maxPasswordSize, maxPEMHeaderSize, maxQualifierSize = 128, 64, 32
)
