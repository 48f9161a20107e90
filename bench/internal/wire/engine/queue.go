package engine

import "time"

// queue is a list of connections or requests, oldest first, that never allocates.
// Everything in a queue waits equally long, so its head expires first.
type queue[T any] struct {
	head, tail *entry[T]
	length     int
}

// entry is an item's place in at most one queue.
type entry[T any] struct {
	item           *T
	queue          *queue[T]
	previous, next *entry[T]
	since          time.Duration // when it joined the queue
}

// push moves e to the back of q.
func (q *queue[T]) push(e *entry[T], since time.Duration) {
	e.leave()
	e.queue, e.previous, e.next, e.since = q, q.tail, nil, since
	if q.tail != nil {
		q.tail.next = e
	} else {
		q.head = e
	}
	q.tail = e
	q.length++
}

// leave takes e out of its queue, if it is in one.
func (e *entry[T]) leave() {
	q := e.queue
	if q == nil {
		return
	}
	if e.previous != nil {
		e.previous.next = e.next
	} else {
		q.head = e.next
	}
	if e.next != nil {
		e.next.previous = e.previous
	} else {
		q.tail = e.previous
	}
	e.queue = nil
	q.length--
}

// expiry returns when the oldest item will have been in q for wait.
func (q *queue[T]) expiry(wait time.Duration) time.Duration {
	if q.head == nil {
		return never
	}
	return q.head.since + wait
}
