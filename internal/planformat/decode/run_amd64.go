//go:build !purego

package decode

import (
	"slices"

	"golang.org/x/sys/cpu"
)

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

func readRun(data []byte, pos int, rest []byte, change int32, edits []edit) (whole, end int) {
	if !vectors {
		return readRunWords(data, pos, rest, change, edits)
	}
	return readRunAVX2(data, pos, rest, change, edits)
}

func appendRun(out, data []byte, t *template, edits []edit) []byte {
	if !vectors {
		return appendRunWords(out, data, t, edits)
	}
	size := len(t[0]) + len(t[1]) + len(t[2]) + len(t[3]) + len(t[4]) + 4*mostDigits
	out = slices.Grow(out, len(edits)*size+templateSlack)
	return out[:len(out)+writeRunAVX2(out[len(out):], data, t, edits)]
}

// readRunAVX2 needs room for at least one edit.
//
//go:noescape
func readRunAVX2(data []byte, pos int, rest []byte, change int32, edits []edit) (whole, end int)

// writeRunAVX2 writes at least one edit into the capacity of out.
//
//go:noescape
func writeRunAVX2(out, data []byte, t *template, edits []edit) (written int)
