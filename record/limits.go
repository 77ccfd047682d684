package record

import (
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	// Lease is how long an instance, a withdrawal or a node record is passed on
	// after it was signed.
	Lease = 24 * time.Hour
	// RenewAfter leaves a record two thirds of its lease when its node is cut off.
	RenewAfter = Lease / 3
	// MaxSkew is how far ahead a record may be dated, and how far two clocks may
	// differ and still be said to agree.
	MaxSkew = time.Hour
	// BriefLease is that of a request or a grant. It must outlast MaxSkew.
	BriefLease = 2 * MaxSkew
	// checkpointLife is the least time for which a checkpoint is kept.
	checkpointLife = 32 * 24 * time.Hour
	// endOfTime is the expiry of a record with no lease, in Unix seconds.
	endOfTime = 1 << 40
)

const (
	// MaxLinks is the most links that a node record may list.
	MaxLinks = 1024
	// MaxRequestedKeys is the most that one request may name.
	MaxRequestedKeys = 1024
	// MaxExports is the most exports to one partner.
	MaxExports = 512
	// MaxGatewayContact is the most of a partner's nodes that a gateway's record may list.
	MaxGatewayContact = 2000
	// MaxRetracted is the most instances that it may list as no longer offered.
	MaxRetracted = 4096
	// maxAllowed is the most ranges of addresses that are allowed to one partner.
	maxAllowed = 64
	// MaxBlobSize bounds a body, which deflating and sealing can make a little larger.
	MaxBlobSize      = maxBodySize + maxDeflateGrowth
	maxDeflateGrowth = 4096

	maxRecordSize    = 256 << 10
	maxSignatureSize = signing.MaxChainSize // A root's holds its cross-certificates.
	maxBodySize      = agentcard.MaxSize + agentcard.MaxServedSize + 16
	maxLabelSize     = 255
	maxAddressSize   = 300
	maxRegionSize    = 63
	nodeSuffixSize   = 16

	// What a private instance shows is rounded up to these: its hidden part, its blob, and the size that it states.
	hiddenPadding = 128
	blobPadding   = 256
	sizePadding   = 1024
)
