package probe

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// pack writes a listing as a tar file, which a user can also open by hand.
func pack(files listing) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, name := range files.names() {
		file := files[name]
		header := &tar.Header{
			Format:   tar.FormatPAX, // Only this format keeps times to the nanosecond.
			Typeflag: typeFlag(file.Info),
			Name:     name,
			Linkname: file.Link,
			Size:     int64(len(file.content)),
			Mode:     unixMode(file.Mode),
			Uid:      file.UID,
			Gid:      file.GID,
			ModTime:  file.ModTime,
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func typeFlag(info tree.Info) byte {
	switch {
	case info.Mode.IsRegular():
		return tar.TypeReg
	case info.Mode.IsDir():
		return tar.TypeDir
	case info.Link != "":
		return tar.TypeSymlink
	}
	return tar.TypeFifo // This stands for any special file, since tar has no type for a socket.
}

func unixMode(mode fs.FileMode) int64 {
	bits := int64(mode.Perm())
	for flag, bit := range map[fs.FileMode]int64{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return bits
}

func unpack(data []byte) (listing, error) {
	files := listing{}
	archive := tar.NewReader(bytes.NewReader(data))
	for size := int64(0); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if header.Size > maxBackupSize-size {
			return nil, errors.New("it is larger than any backup")
		}
		size += header.Size
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		files[header.Name] = &savedFile{content: content, Info: tree.Info{
			Mode:    header.FileInfo().Mode(),
			ModTime: header.ModTime,
			Link:    header.Linkname,
			UID:     header.Uid,
			GID:     header.Gid,
		}}
	}
}
