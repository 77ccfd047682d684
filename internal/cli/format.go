package cli

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func formatTimestamp(t *timestamppb.Timestamp) string {
	if t == nil {
		return "-"
	}
	return formatTime(t.AsTime())
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
