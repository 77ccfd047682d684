// Package wake tells a goroutine that it has work. The caller never blocks, and no
// notice is lost: those that come before the goroutine next receives count as one.
package wake

// A Signal is received from by one goroutine.
type Signal chan struct{}

// New returns a signal with no notice waiting.
func New() Signal { return make(Signal, 1) }

// Notify lets the next receive go on.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
