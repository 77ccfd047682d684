package metrics

const (
	// maxRegions bounds the values of the label peer_region, which peers choose.
	maxRegions = 32
	// maxScrapes bounds the scrapes that run at once.
	maxScrapes = 8
)
