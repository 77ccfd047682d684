package topology

// A node is crowded when it has more than a limit of links in its region, as a seed has after joiners
// could reach nobody else. A link to it is surplus when enough others lead there from the same group: the
// nodes that links join without passing any crowded one. No link inside a group is ever surplus, and all
// nodes rank the others alike, so every surplus link may close at once.

// SurplusToCrowded returns the crowded peers whose links to this node are not among the keep lowest in rank from its group.
func (g *Graph) SurplusToCrowded(limit, keep int) (peers []Incarnation) {
	if g.growTree(); g.own.mostLinks <= limit {
		return nil
	}
	members, self := g.ownRegion().members, g.places[g.self].at-1
	links := g.adjacency(members)
	isCrowded := func(at int32) bool { return links.degree(at) > limit }
	if isCrowded(self) {
		return nil
	}
	inGroup := make([]bool, len(members))
	inGroup[self] = true
	for queue := []int32{self}; len(queue) > 0; queue = queue[1:] {
		for to := range links.of(queue[0]) {
			if !inGroup[to] && !isCrowded(to) {
				inGroup[to], queue = true, append(queue, to)
			}
		}
	}
	for peer := range links.of(self) {
		if !isCrowded(peer) {
			continue
		}
		own, ahead := linkRank(members[self].vertex, members[peer].vertex), 0
		for other := range links.of(peer) {
			if inGroup[other] && linkRank(members[other].vertex, members[peer].vertex) < own {
				ahead++
			}
		}
		if ahead >= keep {
			peers = append(peers, members[peer].incarnation())
		}
	}
	return peers
}
