package core

import (
	"fmt"
	"log/slog"
	"slices"
	"time"
)

const (
	// banTime is how long a peer that sent a hostile record is refused.
	banTime = time.Minute
	// problemLife is how long a passing event stays in status.
	problemLife = 10 * time.Minute
)

// offences is the credentials that have sent what no honest node would, the latest last.
type offences struct {
	recent []offence
	count  int
}

type offence struct {
	// credential is the id of its key, since a peer chooses its own id.
	credential string
	at         time.Duration
	what       string
}

// ban refuses the peer's credential for a while.
func (l *link) ban(cause error) {
	if l.banned {
		return
	}
	l.banned = true
	o, credential := &l.core.offences, l.peerIdentity.KeyID
	o.count++
	o.recent = slices.DeleteFunc(o.recent, func(old offence) bool { return l.core.now.Uptime-old.at > problemLife })
	if at := slices.IndexFunc(o.recent, func(old offence) bool { return old.credential == credential }); at >= 0 {
		o.recent = slices.Delete(o.recent, at, at+1)
	} else {
		l.core.do(Log{slog.LevelWarn, "dropped a peer", []slog.Attr{slog.String("peer", l.peer.GetName()), slog.String("credential", credential), slog.Any("error", cause)}})
	}
	what := fmt.Sprintf("dropped peer %q (credential %s of namespace %s): %v", l.peer.GetName(), credential, l.peerIdentity.Namespace, cause)
	o.recent = append(o.recent[max(0, len(o.recent)+1-l.core.Limits.MaxOffences):], offence{credential, l.core.now.Uptime, what})
}

func (o *offences) bans(credential string, now time.Duration) bool {
	return slices.ContainsFunc(o.recent, func(old offence) bool { return old.credential == credential && now-old.at < banTime })
}
