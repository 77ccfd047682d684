package swim

import "github.com/hashicorp/memberlist"

// delegate takes memberlist's calls. They come under its lock, so none may call back.
type delegate struct{ *Pool }

func (d delegate) NotifyAlive(node *memberlist.Node) error {
	if node.Name != d.name && d.member(node.Name) == nil {
		return errNoMember
	}
	return nil
}

func (d delegate) NotifyJoin(node *memberlist.Node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.alive[node.Name] = true; node.Name != d.name {
		d.changed.Notify()
	}
}

func (d delegate) NotifyLeave(node *memberlist.Node) {
	d.mu.Lock()
	delete(d.alive, node.Name)
	m := d.members[node.Name]
	if m != nil {
		// After a partition its connections could take minutes to retransmit, where new ones
		// work at once.
		m.cancel()
		d.members[node.Name] = newMember(m.Node)
	}
	d.mu.Unlock()
	if m != nil {
		alive, _ := d.census()
		d.cfg.OnChange(alive, m.Node)
		d.changed.Notify()
	}
}

func (delegate) NotifyUpdate(*memberlist.Node) {}
