package sim

import "time"

// A task is something to do at a time: do, or else the timer of a process.
type task struct {
	at      time.Duration
	order   uint64
	do      func()
	process *process
	// due is when that timer was to fire.
	due time.Duration
}

func (t *task) before(other *task) bool {
	return t.at < other.at || t.at == other.at && t.order < other.order
}

// A queue is a heap of tasks. Those of one time keep their order. container/heap would allocate
// for each, and this is most of what a run does.
type queue struct {
	tasks  []task
	pushed uint64
}

const queueWidth = 4

func (q *queue) hasBy(at time.Duration) bool { return len(q.tasks) > 0 && q.tasks[0].at <= at }

func (q *queue) push(t task) {
	q.pushed++
	t.order = q.pushed
	q.tasks = append(q.tasks, t)
	at := len(q.tasks) - 1
	for at > 0 && t.before(&q.tasks[(at-1)/queueWidth]) {
		q.tasks[at], at = q.tasks[(at-1)/queueWidth], (at-1)/queueWidth
	}
	q.tasks[at] = t
}

func (q *queue) pop() task {
	first, size := q.tasks[0], len(q.tasks)-1
	last, at := q.tasks[size], 0
	for child := 1; child < size; child = at*queueWidth + 1 {
		for sibling, end := child+1, min(child+queueWidth, size); sibling < end; sibling++ {
			if q.tasks[sibling].before(&q.tasks[child]) {
				child = sibling
			}
		}
		if !q.tasks[child].before(&last) {
			break
		}
		q.tasks[at], at = q.tasks[child], child
	}
	q.tasks[at], q.tasks[size] = last, task{}
	q.tasks = q.tasks[:size]
	return first
}
