// Package scatter reads content whose bytes are stored in several places.
package scatter

import (
	"errors"
	"io"
	"sort"
)

// Content reads as zeros between its pieces, and after them. The zero value has none.
type Content struct{ pieces []piece }

type piece struct {
	start, end int64
	store      io.ReaderAt
	// shift turns a place in the content into one in the store.
	shift int64
}

// Add says that size bytes from start on lie in a store, from storedAt on. Pieces are added in their order.
func (c *Content) Add(start, size int64, store io.ReaderAt, storedAt int64) {
	added := piece{start, start + size, store, storedAt - start}
	if len(c.pieces) > 0 {
		if last := &c.pieces[len(c.pieces)-1]; last.end == start && last.store == store && last.shift == added.shift {
			last.end = added.end
			return
		}
	}
	c.pieces = append(c.pieces, added)
}

// ReadAt fills the whole buffer, or fails. It never returns io.EOF, which would pass for a proper end.
func (c *Content) ReadAt(buffer []byte, offset int64) (int, error) {
	clear(buffer)
	end := offset + int64(len(buffer))
	first := sort.Search(len(c.pieces), func(i int) bool { return c.pieces[i].end > offset })
	for _, p := range c.pieces[first:] {
		from, to := max(p.start, offset), min(p.end, end)
		if from >= end {
			break
		}
		if from >= to {
			continue
		}
		_, err := p.store.ReadAt(buffer[from-offset:to-offset], from+p.shift)
		if errors.Is(err, io.EOF) {
			return 0, errors.New("a file has blocks outside the space that it is in")
		}
		if err != nil {
			return 0, err
		}
	}
	return len(buffer), nil
}
