package record

import (
	"math"
	"testing"
	"time"
)

func TestAgentThatStartsAfreshOutranksABackupOfSecondsAgo(t *testing.T) {
	then := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	restated := firstSequence(then) + RevisionStep + 1 // changed once, and signed again
	if afresh := firstSequence(then.Add(2 * time.Second)); afresh <= restated {
		t.Errorf("it starts at %d, and the backup says %d", afresh, restated)
	}
}

func TestFirstSequenceLeavesRoomOnAnyClock(t *testing.T) {
	for _, year := range []int{1960, 2030, 2106, 9999} {
		if first := firstSequence(time.Date(year, 2, 7, 6, 28, 15, 0, time.UTC)); first == 0 || first > math.MaxUint64-1e9*RevisionStep {
			t.Errorf("in %d it is %d", year, first)
		}
	}
}
