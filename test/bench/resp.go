package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
)

// A redisClient shares one connection among its callers, and writes the commands
// that wait in one go, as the fastest Redis clients do. A broken connection
// fails every call from then on.
type redisClient struct {
	calls chan *redisCall
}

type redisCall struct {
	command []string
	reply   [][]byte
	err     error
	done    chan struct{}
}

// pipelineDepth is more than a load keeps in flight.
const pipelineDepth = 4 * connections

func dialRedis(address string) (*redisClient, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	c := &redisClient{calls: make(chan *redisCall, pipelineDepth)}
	sent := make(chan *redisCall, pipelineDepth)
	go c.write(conn, sent)
	go func() {
		in := bufio.NewReaderSize(conn, 64<<10)
		for call := range sent {
			call.reply, call.err = readReply(in)
			close(call.done)
		}
	}()
	return c, nil
}

func (c *redisClient) write(conn net.Conn, sent chan<- *redisCall) {
	defer close(sent)
	defer conn.Close()
	var batch []byte
	for call := range c.calls {
		batch = appendCommand(batch, call.command)
		if len(c.calls) == 0 || len(sent) >= pipelineDepth-1 {
			_, _ = conn.Write(batch) // The reader meets the same failure.
			batch = batch[:0]
		}
		sent <- call
	}
}

// do returns the strings of a command's reply.
func (c *redisClient) do(command ...string) ([][]byte, error) {
	call := &redisCall{command: command, done: make(chan struct{})}
	c.calls <- call
	<-call.done
	return call.reply, call.err
}

// close must follow the last call.
func (c *redisClient) close() { close(c.calls) }

func appendCommand(out []byte, command []string) []byte {
	out = append(strconv.AppendInt(append(out, '*'), int64(len(command)), 10), "\r\n"...)
	for _, word := range command {
		out = append(strconv.AppendInt(append(out, '$'), int64(len(word)), 10), "\r\n"...)
		out = append(append(out, word...), "\r\n"...)
	}
	return out
}

// maxReplyString is far more than any card.
const maxReplyString = 1 << 20

// readReply returns the strings in one RESP2 reply. It leaves out numbers, statuses and nulls.
func readReply(in *bufio.Reader) (values [][]byte, err error) {
	for left := 1; left > 0; left-- {
		line, err := in.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		if len(line) < len("+\r\n") {
			return nil, errors.New("redis sent an empty line")
		}
		kind, text := line[0], line[1:len(line)-2]
		if kind == '+' || kind == ':' {
			continue
		}
		size, err := strconv.Atoi(string(text))
		switch {
		case err != nil || size > maxReplyString || kind != '*' && kind != '$':
			return nil, fmt.Errorf("redis answered %q", line)
		case size < 0:
		case kind == '*':
			left += size
		default:
			value := make([]byte, size+len("\r\n"))
			if _, err := io.ReadFull(in, value); err != nil {
				return nil, err
			}
			values = append(values, value[:size])
		}
	}
	return values, nil
}
