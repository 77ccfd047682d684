package fullsim

import (
	"fmt"
	"slices"
	"time"
)

// A word is one publish or withdrawal. A card's major version is its word's serial,
// so what a node serves is placed in history without trusting a sequence number.
type word struct {
	serial    int
	by        *machine
	name      string
	withdrawn bool
	unsaid    bool      // the node had nothing left to withdraw
	clock     time.Time // its machine's
}

func (w *word) String() string {
	if w == nil || w.withdrawn {
		return "nothing"
	}
	return fmt.Sprintf("%s v%d", w.name, w.serial)
}

// An author is what a machine has been told to publish.
type author struct {
	last        []*word // for each name, by its present disk
	restore     *fork
	latestClock time.Time
}

// A backup is a disk and how far history had come when it was copied.
type backup struct {
	disk  Disk
	last  []*word
	words int
}

// A fork is a restore. It makes a machine forget its words with serials in
// [from, to).
type fork struct {
	from, to int
	clock    time.Time // the latest that the machine's had read
}

func (w *word) forgotten() bool {
	f := w.by.author.restore
	return f != nil && f.from <= w.serial && w.serial < f.to
}

func (w *word) afterRestore() bool {
	f := w.by.author.restore
	return f != nil && w.serial >= f.to
}

// revived reports whether w was current on a backup that has been restored.
func (w *word) revived() bool {
	return w.by.author.restore != nil && slices.Contains(w.by.backup.last, w)
}

func (a *author) readClock(now time.Time) {
	if now.After(a.latestClock) {
		a.latestClock = now
	}
}

func (a *author) lastOn(name string) *word {
	for _, w := range a.last {
		if w.name == name {
			return w
		}
	}
	return nil
}

func (a *author) published() (names []string) {
	for _, w := range a.last {
		if !w.withdrawn {
			names = append(names, w.name)
		}
	}
	return names
}

func (tr *trial) say(m *machine, name string, withdrawn bool) *word {
	w := &word{serial: len(tr.words), by: m, name: name, withdrawn: withdrawn, clock: m.Now()}
	tr.words = append(tr.words, w)
	m.author.last = append(slices.DeleteFunc(slices.Clone(m.author.last), func(old *word) bool { return old.name == name }), w)
	return w
}

// wordOf finds the publish that an instance's card came from, or nil.
func (tr *trial) wordOf(instance *servedInstance) *word {
	at := slices.IndexFunc(tr.words, func(w *word) bool {
		return !w.withdrawn && instance.Version == fmt.Sprint(w.serial, ".0.0") &&
			instance.Agent == w.by.namespace+"/"+w.name && instance.NodeName == w.by.Config.Name
	})
	if at < 0 {
		return nil
	}
	return tr.words[at]
}

// inDoubt reports whether a restore has left it open what m publishes as name.
//
// Words that m forgot live on only in other nodes, which may have missed or lost
// them. A word said since the restore settles the matter, unless the clock had
// been set back to before the restore: nothing else orders the two.
func (tr *trial) inDoubt(m *machine, name string) bool {
	if w := m.author.lastOn(name); w != nil && w.afterRestore() && !w.unsaid && w.clock.After(m.author.restore.clock) {
		return false
	}
	return slices.ContainsFunc(tr.words, func(w *word) bool { return w.by == m && w.name == name && w.forgotten() })
}
