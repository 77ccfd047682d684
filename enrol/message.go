package enrol

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
)

func send(w io.Writer, message proto.Message) error {
	buffered := bufio.NewWriter(w)
	_, err := protodelim.MarshalTo(buffered, message)
	return errors.Join(err, buffered.Flush())
}

// receive may read ahead, which loses nothing, since the two ends take turns.
func receive(r io.Reader, message proto.Message) error {
	return protodelim.UnmarshalOptions{MaxSize: maxMessageSize}.UnmarshalFrom(bufio.NewReader(r), message)
}

// exchange sends a message and receives its answer.
func exchange(c io.ReadWriter, message, answer proto.Message) error {
	err := send(c, message)
	if err == nil {
		err = receive(c, answer)
	}
	if err != nil {
		return fmt.Errorf("it gave no answer: %w", err)
	}
	return nil
}
