// Command zip packs or unpacks one program, for machines with only Go and make.
//
//	zip ARCHIVE FILE
//	zip -x ARCHIVE NAME FILE
package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

func main() {
	err := errors.New("usage: zip ARCHIVE FILE, or zip -x ARCHIVE NAME FILE")
	if args := os.Args[1:]; len(args) == 2 {
		err = pack(args[0], args[1])
	} else if len(args) == 4 && args[0] == "-x" {
		err = unpack(args[1], args[2], args[3])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func pack(archive, file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	header := &zip.FileHeader{Name: filepath.Base(file), Method: zip.Deflate}
	header.SetMode(0o755)
	entry, err := writer.CreateHeader(header)
	if err == nil {
		_, err = entry.Write(content)
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return os.WriteFile(archive, packed.Bytes(), 0o644)
}

func unpack(archive, name, file string) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer reader.Close()
	content, err := fs.ReadFile(reader, name)
	if err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o755)
}
