package segment

import (
	"hash/maphash"
	"slices"
)

// blockSize is how many bytes of postings one sum covers.
const blockSize = 1024

var blockSeed = maphash.MakeSeed()

// BlockSums are keyed hashes of postings that were known to be right.
type BlockSums []uint32

// Sums returns the sums by which a [Text] checks these postings later.
func (p Postings) Sums() BlockSums {
	sums := make(BlockSums, 0, len(p)/blockSize+1)
	for block := range slices.Chunk(p, blockSize) {
		sums = append(sums, uint32(maphash.Bytes(blockSeed, block)))
	}
	return sums
}

// A Text is postings that lie in a mapped file, where they may change at any time. Each
// read checks the blocks that its result depends on. It panics if one has changed, as any
// read of that memory does if the file is cut short, so one recovery serves for both.
type Text struct {
	Stored Postings
	Sums   BlockSums
}

func (t Text) check(start, end int) {
	for n := start / blockSize; n*blockSize < end; n++ {
		block := t.Stored[n*blockSize : min((n+1)*blockSize, len(t.Stored))]
		if uint32(maphash.Bytes(blockSeed, block)) != t.Sums[n] {
			panic("a list for search has changed on disk")
		}
	}
}

// Whole returns all the postings.
func (t Text) Whole() Postings {
	t.check(0, len(t.Sums)*blockSize)
	return t.Stored
}

// Find is [Postings.Find].
func (t Text) Find(term Term) List {
	p := t.Stored
	t.check(len(p)-4, len(t.Sums)*blockSize)
	entries := p.entries()
	table := len(p) - 4 - len(entries)
	at, found := search(entries, term)
	// The entries on both sides prove a term absent, and the next says where a list ends.
	t.check(table+max(0, at-1)*entrySize, table+min((at+2)*entrySize, len(entries)))
	if !found {
		return List{}
	}
	end := table
	if (at+1)*entrySize < len(entries) {
		end = listStart(entries, at+1)
	}
	t.check(listStart(entries, at), end)
	return p.listAt(entries, at)
}
