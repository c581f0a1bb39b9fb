package linuxfs

import (
	"errors"
	"io"
	"sort"
)

// scattered is a file whose bytes lie in several places of a partition. Between them it reads as zeros.
type scattered struct {
	partition io.ReaderAt
	// pieces are in the order of the file.
	pieces []piece
}

type piece struct{ start, end, inPartition int64 }

func (s *scattered) add(start, inPartition, size int64) {
	s.pieces = append(s.pieces, piece{start, start + size, inPartition})
}

func (s *scattered) ReadAt(buffer []byte, offset int64) (int, error) {
	clear(buffer)
	end := offset + int64(len(buffer))
	first := sort.Search(len(s.pieces), func(i int) bool { return s.pieces[i].end > offset })
	for _, p := range s.pieces[first:] {
		from, to := max(p.start, offset), min(p.end, end)
		if from >= to {
			break
		}
		_, err := s.partition.ReadAt(buffer[from-offset:to-offset], p.inPartition+from-p.start)
		if errors.Is(err, io.EOF) {
			return 0, errors.New("a file has blocks outside its partition")
		}
		if err != nil {
			return 0, err
		}
	}
	return len(buffer), nil
}
