package mcptools

import "slices"

// A budget is the bytes that are left for a card's text. All such text passes
// through one, which cleans it and notes whether any was left out.
type budget struct {
	left int
	cut  bool
}

func (b *budget) text(text string, size int) string {
	if text == "" || b.spent() {
		return ""
	}
	text, cut := clean(text, min(size, b.left-valueOverhead))
	b.cut = b.cut || cut
	b.left -= len(encode(text)) + valueOverhead
	return text
}

// exact is for what a caller would act on. It is left out rather than changed,
// since part of a URL may name another host.
func (b *budget) exact(text string, size int) string {
	if b.text(text, size) != text {
		b.cut = true
		return ""
	}
	return text
}

func (b *budget) texts(texts []string, size int) []string {
	shown := list(b, listBudget, texts, func(b *budget, text string) string { return b.text(text, size) })
	return slices.DeleteFunc(shown, func(text string) bool { return text == "" })
}

// spent is asked before each value, and so notes a cut when none are left.
func (b *budget) spent() bool {
	spent := b.left < 2*valueOverhead
	b.cut = b.cut || spent
	return spent
}

// within lets fill use at most size of what is left.
func (b *budget) within(size int, fill func(*budget)) {
	size = min(size, b.left)
	part := budget{left: size}
	fill(&part)
	b.left -= size - part.left
	b.cut = b.cut || part.cut
}

// list shows the first items, as many as fit in size.
func list[In, Out any](b *budget, size int, items []In, show func(*budget, In) Out) (shown []Out) {
	b.within(size, func(b *budget) {
		for _, item := range items {
			if b.spent() {
				return
			}
			shown = append(shown, show(b, item))
			b.left -= len(`{},`) // even an empty item takes bytes
		}
	})
	return shown
}
