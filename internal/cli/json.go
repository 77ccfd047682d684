package cli

import (
	"io"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/rpc/apijson"
)

func printJSON(w io.Writer, message proto.Message) error {
	body, err := apijson.Marshal(message)
	if err != nil {
		return err
	}
	_, err = guardTerminal(w).Write(append(body, '\n'))
	return err
}

// printValue is printJSON for what a command works out by itself.
func printValue[T any](w io.Writer, value T, options ...json.Options) error {
	body, err := json.Marshal(value, options...)
	if err == nil {
		_, err = guardTerminal(w).Write(append(body, '\n'))
	}
	return err
}
