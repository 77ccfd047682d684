package httpapi

import (
	"errors"
	"net/http"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

func (s *Server) publish(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	options, err := parsePublish(r.URL.RawQuery)
	if err != nil {
		return err
	}
	body, err := readBody(w, r, rpc.OpPublish)
	if err != nil {
		return err
	}
	response, err := s.Service.Publish(c, body, options)
	// The time spent on signing thousands of cards is not the client's.
	if err := errors.Join(err, renewWriteDeadline(w)); err != nil {
		return err
	}
	return writeMessage(w, response)
}

// parsePublish reads the query string of POST /v1/agents.
func parsePublish(rawQuery string) (options rpc.PublishOptions, err error) {
	var ttl, weight, allowSecrets string
	err = eachParameter(rawQuery, rpc.OpPublish.Parameters, func(name, value string) error {
		switch name {
		case "ttl":
			return setOnce(&ttl, name, value)
		case "weight":
			return setOnce(&weight, name, value)
		case "allowSecrets":
			return setOnce(&allowSecrets, name, value)
		case "visibleTo":
			options.VisibleTo = append(options.VisibleTo, value) // The publisher refuses an empty one, with better advice.
			return nil
		}
		return unreadParameter(name)
	})
	if err != nil {
		return options, err
	}
	if options.TTL, err = parseSpan("ttl", ttl); err != nil {
		return options, err
	}
	if options.Weight, err = record.ParseWeight(weight); weight != "" && err != nil {
		return options, apierror.New(apierror.Invalid, "weight is %.40q: %v", weight, err)
	}
	options.AllowSecrets, err = parseFlag("allowSecrets", allowSecrets)
	return options, err
}

func (s *Server) withdraw(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
	node, err := parseOption(r.URL.RawQuery, rpc.OpWithdraw)
	if err != nil {
		return err
	}
	response, err := s.Service.Withdraw(c, agentOf(r), node)
	if err != nil {
		return err
	}
	return writeMessage(w, response)
}
