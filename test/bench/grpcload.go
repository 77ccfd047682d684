package main

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/mem"
)

// window is large and fixed, so that neither end spends time on flow control.
const window = 1 << 20

// encoded is the codec of messages that are protobuf already. With it, neither
// the load generator nor the ceiling spends time on encoding.
type encoded struct{}

func (encoded) Name() string { return "proto" }

func (encoded) Marshal(message any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(message.([]byte))}, nil
}

func (encoded) Unmarshal(data mem.BufferSlice, message any) error {
	into := message.(*[]byte)
	*into = (*into)[:0]
	for _, part := range data {
		*into = append(*into, part.ReadOnlyData()...)
	}
	return nil
}

// A grpcCall is an encoded request, and bytes that its answer must hold.
type grpcCall struct{ request, want []byte }

func (l *lab) dial(address string) (*grpc.ClientConn, error) {
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(encoded{})))
	if err == nil {
		l.onClear(func() { _ = conn.Close() })
	}
	return conn, err
}

// grpcLoad makes the calls in turn, over one connection, and checks every answer.
func grpcLoad(conn *grpc.ClientConn, method string, calls []grpcCall) load {
	var sent atomic.Int64
	return func(ctx context.Context, duration time.Duration) (float64, error) {
		began, before := time.Now(), sent.Load()
		var callers errgroup.Group
		for range connections {
			callers.Go(func() error {
				var answer []byte
				for time.Since(began) < duration {
					call := calls[sent.Add(1)%int64(len(calls))]
					if err := conn.Invoke(ctx, method, call.request, &answer); err != nil {
						return err
					}
					if !bytes.Contains(answer, call.want) {
						return fmt.Errorf("an answer lacks %s", call.want)
					}
				}
				return nil
			})
		}
		err := callers.Wait()
		return float64(sent.Load()-before) / time.Since(began).Seconds(), err
	}
}
