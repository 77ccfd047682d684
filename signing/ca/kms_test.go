package ca

import (
	"context"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/signature/options"
)

func TestAbandonedKMSCallIsExplained(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := askKMS(ctx, func(bound options.RequestContext) ([]byte, error) {
		call := t.Context()
		bound.ApplyContext(&call)
		return nil, call.Err()
	})
	if err == nil || !strings.Contains(err.Error(), "the KMS did not answer") {
		t.Errorf("got %v", err)
	}
}
