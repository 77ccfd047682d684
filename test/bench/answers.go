package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
)

// An answerServer is the ceiling of every feature: it has each answer ready.
type answerServer struct{ address string }

func (l *lab) startAnswers(ctx context.Context) (answerServer, error) {
	journal, err := l.file(nil)
	if err != nil {
		return answerServer{}, err
	}
	address, _, err := l.startServer(ctx, "answers", []byte(journal))
	return answerServer{address}, err
}

func (a answerServer) url(key string) string { return "http://" + a.address + "/" + key }

func (a answerServer) put(ctx context.Context, key string, answer []byte) error {
	_, err := exchange(ctx, http.MethodPut, a.url(key), answer, nil)
	return err
}

// serveAnswers gives back what was put at a path. It writes the body of a POST to disk first.
func serveAnswers(listener net.Listener, journalPath []byte) error {
	journal, err := os.Create(string(journalPath))
	if err != nil {
		return err
	}
	var mu sync.Mutex
	answers := map[string][]byte{"/": []byte("A page to fetch from.")}
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var err error
		switch r.Method {
		case http.MethodPut:
			if answers[r.URL.Path], err = io.ReadAll(r.Body); err == nil {
				return
			}
		case http.MethodPost:
			if _, err = io.Copy(journal, r.Body); err == nil {
				err = journal.Sync()
			}
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(answers[r.URL.Path])))
		_, _ = w.Write(answers[r.URL.Path])
	}))
}

// open makes a request on a kept connection. Any status but 200 is an error.
func open(ctx context.Context, method, url string, body []byte, header http.Header) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if header == nil {
		request.Header = http.Header{}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		refusal, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, response.Status, refusal)
	}
	return response.Body, nil
}

func exchange(ctx context.Context, method, url string, body []byte, header http.Header) ([]byte, error) {
	answer, err := open(ctx, method, url, body, header)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

// fetchInGo is the ceiling of the interfaces that this program calls itself.
func fetchInGo(url string, body []byte) action {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	return timed(func(ctx context.Context, _ sample) ([]byte, error) { return exchange(ctx, method, url, body, nil) })
}
