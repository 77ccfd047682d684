package server_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// BenchmarkLookup reports the rate of a one-result lookup among 10,000 agents,
// as a share of the rate of a bare server that sends the same answer.
func BenchmarkLookup(b *testing.B) {
	cards := make([][]byte, 10_000)
	for i := range cards {
		cards[i] = nodetest.Card(fmt.Sprint("agent-", i), fmt.Sprint("tag-", i))
	}
	node := startAPI(b, fmt.Appendf(nil, "[%s]", bytes.Join(cards, []byte(","))))

	b.Run("HTTP", func(b *testing.B) {
		const target = "/v1/agents?tag=tag-5000"
		body := []byte(node.get(target).ok())
		bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = w.Write(body)
		}))
		defer bare.Close()
		compare(b, httpCallers(b, node.address, target), httpCallers(b, bare.Listener.Addr().String(), target))
	})

	b.Run("gRPC", func(b *testing.B) {
		request := &a2anodev1.FindRequest{Query: &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{"tag-5000"}}}}
		response, err := node.discovery().Find(b.Context(), request)
		must(b, err)
		bare, listener := grpc.NewServer(), listen(b)
		a2anodev1.RegisterDiscoveryServer(bare, bareDiscovery{response: response})
		go func() { _ = bare.Serve(listener) }()
		defer bare.Stop()
		compare(b, grpcCallers(b, node.address, request), grpcCallers(b, listener.Addr().String(), request))
	})
}

type bareDiscovery struct {
	a2anodev1.UnimplementedDiscoveryServer
	response *a2anodev1.FindResponse
}

func (d bareDiscovery) Find(context.Context, *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	return d.response, nil
}

// callers make requests side by side.
type callers [16]func() error

// httpCallers do without http.Client, whose own cost would flatter the ratio.
func httpCallers(b *testing.B, address, target string) (c callers) {
	request := []byte("GET " + target + " HTTP/1.1\r\nHost: " + address + "\r\n\r\n")
	for i := range c {
		conn, err := net.Dial("tcp", address)
		must(b, err)
		b.Cleanup(func() { conn.Close() })
		reader := bufio.NewReader(conn)
		c[i] = func() error {
			if _, err := conn.Write(request); err != nil {
				return err
			}
			response, err := http.ReadResponse(reader, nil)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("got %s", response.Status)
			}
			_, err = io.Copy(io.Discard, response.Body)
			return err
		}
	}
	return c
}

func grpcCallers(b *testing.B, address string, request *a2anodev1.FindRequest) (c callers) {
	client := api{t: b, address: address}.discovery()
	for i := range c {
		c[i] = func() error {
			_, err := client.Find(b.Context(), request)
			return err
		}
	}
	return c
}

// compare takes turns, so that other load on the machine falls on both alike.
func compare(b *testing.B, node, bare callers) {
	var nodeTime, bareTime time.Duration
	for b.Loop() {
		nodeTime += node.round(b)
		bareTime += bare.round(b)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*len(node)*callsPerRound)/nodeTime.Seconds(), "lookups/s")
	b.ReportMetric(bareTime.Seconds()/nodeTime.Seconds(), "of-bare")
}

const callsPerRound = 50

func (c callers) round(b *testing.B) time.Duration {
	start := time.Now()
	var group errgroup.Group
	for _, call := range c {
		group.Go(func() (err error) {
			for i := 0; i < callsPerRound && err == nil; i++ {
				err = call()
			}
			return err
		})
	}
	must(b, group.Wait())
	return time.Since(start)
}
