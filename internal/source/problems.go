package source

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
)

// A problem is a failure that lasts until something changes.
type problem struct {
	subject string // what fails: a document, reading or the health check
	// detail tells one failure of a subject from the next. It is empty where
	// the wording varies by itself, as that of network errors does.
	detail string
	err    error
	// refuses names the agents that it keeps from being published.
	refuses []string
}

func (s *source) problems() []problem {
	var problems []problem
	if s.readErr != nil {
		problems = append(problems, problem{subject: "reading", err: s.readErr})
	}
	// A bad card at a URL may be what fails the check, and is listed below.
	if err := s.health.err; err != nil && !errors.Is(err, s.documents[s.spec.id()].err) {
		problems = append(problems, problem{subject: "health check", err: err})
	}
	if err := s.churn.problem(); err != nil {
		problems = append(problems, problem{subject: "changing card", err: err})
	}
	first := len(problems)
	for key, doc := range s.documents {
		if err := s.fault(doc); err != nil {
			problems = append(problems, problem{subject: key, detail: err.Error(), err: err, refuses: doc.agents()})
		}
	}
	for key, doc := range s.accepted {
		if err := s.keys.verifyAll(doc); err != nil {
			problems = append(problems, problem{subject: "trusting " + key, err: fmt.Errorf(
				"the card published from %s is down, as %s no longer vouches for it\n  restore its key, or replace or remove the card", doc.origin, s.keys.path)})
		}
	}
	for key, err := range s.refused {
		problems = append(problems, problem{subject: "publishing " + key, err: err, refuses: s.documents[key].agents()})
	}
	slices.SortFunc(problems[first:], func(a, b problem) int { return cmp.Compare(a.subject, b.subject) })
	return problems
}

// A problemLog logs each problem once, and once more when it ends.
type problemLog struct {
	log  *slog.Logger
	open map[string]string // detail by subject
}

func (j *problemLog) record(problems []problem) {
	open := make(map[string]string, len(problems))
	for _, p := range problems {
		open[p.subject] = p.detail
		if detail, known := j.open[p.subject]; !known || detail != p.detail {
			j.log.Warn("card source has a problem", "error", p.err)
		}
	}
	for subject := range j.open {
		if _, still := open[subject]; !still {
			j.log.Info("card source's problem has ended", "subject", subject)
		}
	}
	j.open = open
}

// joinFirst joins the first few of errs, and counts the rest.
func joinFirst(errs []error) error {
	if more := len(errs) - maxErrorsShown; more > 0 {
		errs = append(errs[:maxErrorsShown:maxErrorsShown], fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}
