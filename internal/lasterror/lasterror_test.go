package lasterror

import (
	"errors"
	"io"
	"testing"
)

func TestOnlyTheFirstErrorAndTheFirstSuccessAfterItAreChanges(t *testing.T) {
	var v Value
	for i, step := range []struct {
		err  error
		want Change
	}{{nil, Unchanged}, {io.EOF, Failed}, {io.ErrShortWrite, Unchanged}, {nil, Recovered}, {nil, Unchanged}, {io.EOF, Failed}} {
		if got := v.Set(step.err); got != step.want || !errors.Is(v.Err(), step.err) {
			t.Errorf("step %d: got change %d and %v, want %d and %v", i, got, v.Err(), step.want, step.err)
		}
	}
}
