package segment

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// blockSize is how many bytes of postings one sum covers.
const blockSize = 256

var blockSeed = maphash.MakeSeed()

// BlockSums are keyed hashes of postings that were known to be right.
type BlockSums struct {
	blocks []uint32
	// Their table of terms is from table to end.
	table, end int
}

// Sums returns the sums by which a [Text] checks these postings later.
func (p Postings) Sums() BlockSums {
	sums := BlockSums{make([]uint32, 0, len(p)/blockSize+1), len(p) - 4 - len(p.entries()), len(p) - 4}
	for block := range slices.Chunk(p, blockSize) {
		sums.blocks = append(sums.blocks, uint32(maphash.Bytes(blockSeed, block)))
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
		if uint32(maphash.Bytes(blockSeed, block)) != t.Sums.blocks[n] {
			panic("a list for search has changed on disk")
		}
	}
}

// Whole returns all the postings.
func (t Text) Whole() Postings {
	t.check(0, len(t.Sums.blocks)*blockSize)
	return t.Stored
}

// Find is [Postings.Find].
func (t Text) Find(term Term) List { return t.find(term, len(t.Stored)) }

// Len is the length of what Find returns, without the cost of checking a long list.
func (t Text) Len(term Term) int { return t.find(term, binary.MaxVarintLen32).Len() }

// find checks at most size bytes of the list that it returns.
func (t Text) find(term Term, size int) List {
	table := t.Sums.table
	entries := t.Stored[table:t.Sums.end]
	at, found := search(entries, term)
	// The entries on both sides prove a term absent, and the next says where a list ends.
	t.check(table+max(0, at-1)*entrySize, table+min((at+2)*entrySize, len(entries)))
	if !found {
		return List{}
	}
	start, end := listStart(entries, at), table
	if (at+1)*entrySize < len(entries) {
		end = listStart(entries, at+1)
	}
	t.check(start, min(end, start+size))
	return t.Stored.listAt(entries, at)
}
