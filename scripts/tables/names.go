package main

import (
	"debug/elf"
	"encoding/binary"
	"regexp"
	"slices"
)

// reference is a place in a program that points to a string.
type reference struct {
	address uint64
	text    string
}

// nearby is how far apart, in bytes, two keys of one map can be.
const nearby = 1024

var gateName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{3,70}$`)

// namesNear returns the strings that a Go program for x86-64 mentions beside the given ones. The gates are keys of a
// few maps, so this finds those that --help omits. A wrong guess does no harm, because kubelet is asked about each.
func namesNear(program string, known []string) ([]string, error) {
	references, err := readReferences(program)
	if err != nil {
		return nil, err
	}
	var names []string
	var run []string
	for i, current := range references {
		run = append(run, current.text)
		if i+1 < len(references) && references[i+1].address-current.address <= nearby {
			continue
		}
		if isMostlyGates(run, known) {
			names = append(names, run...)
		}
		run = nil
	}
	return names, nil
}

func isMostlyGates(run, known []string) bool {
	count := 0
	for _, name := range run {
		if slices.Contains(known, name) {
			count++
		}
	}
	return count*4 >= len(run)
}

// readReferences finds the keys of maps, in the two forms that the compiler gives them.
func readReferences(program string) ([]reference, error) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	constants := file.Section(".rodata")
	constantBytes, err := constants.Data()
	if err != nil {
		return nil, err
	}
	code := file.Section(".text")
	codeBytes, err := code.Data()
	if err != nil {
		return nil, err
	}

	var references []reference
	add := func(address, target, length uint64) {
		start := target - constants.Addr
		if start >= constants.Size || length > constants.Size-start || length > 100 {
			return
		}
		if text := constantBytes[start : start+length]; gateName.Match(text) {
			references = append(references, reference{address, string(text)})
		}
	}
	order := binary.LittleEndian
	// Code that stores one key loads its address with LEA into CX, and then its length with MOV into DI.
	for at := 0; at+12 <= len(codeBytes); at++ {
		instructions := codeBytes[at : at+12]
		if string(instructions[:3]) == "\x48\x8d\x0d" && instructions[7] == 0xbf {
			next := code.Addr + uint64(at) + 7
			offset := int32(order.Uint32(instructions[3:]))
			add(next, next+uint64(offset), uint64(order.Uint32(instructions[8:])))
		}
	}
	// A large map of plain values is filled from an array of addresses and lengths.
	for at := 0; at+16 <= len(constantBytes); at += 8 {
		add(constants.Addr+uint64(at), order.Uint64(constantBytes[at:]), order.Uint64(constantBytes[at+8:]))
	}
	return references, nil
}
