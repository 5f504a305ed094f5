package changes

import (
	"encoding/binary"
	"iter"

	"wvbatch/internal/secret"
)

// Index tells which changes a diff has, and where. It holds none of the diff's text.
type Index struct {
	// Root is what the diff's paths start with.
	Root   string
	Files  []IndexedFile
	Groups []IndexedGroup
}

// IndexedFile is an entry of the diff.
type IndexedFile struct {
	Path string
	// Removed and Added count lines. Start and End are offsets in the diff.
	Removed, Added, Start, End int
}

// IndexedGroup is one change, wherever the diff makes it.
type IndexedGroup struct {
	Key Key
	// IsLayout marks the white space that a formatter changes.
	IsLayout    bool
	Occurrences Occurrences
}

// Occurrence is the places of a variant in one file.
type Occurrence struct {
	Variant      Sum
	File, Places int32
}

// Occurrences has its own stored form, since reading it by reflection would be most of a review's start.
type Occurrences []Occurrence

const occurrenceSize = keySize + 4 + 4

// MarshalBinary never fails.
func (all Occurrences) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, len(all)*occurrenceSize)
	for _, o := range all {
		data = append(data, o.Variant[:]...)
		data = binary.LittleEndian.AppendUint32(data, uint32(o.File))
		data = binary.LittleEndian.AppendUint32(data, uint32(o.Places))
	}
	return data, nil
}

// UnmarshalBinary takes what MarshalBinary has returned.
func (all *Occurrences) UnmarshalBinary(data []byte) error {
	*all = make(Occurrences, len(data)/occurrenceSize)
	for i := range *all {
		stored := data[i*occurrenceSize:]
		(*all)[i] = Occurrence{
			Variant: Sum(stored[:keySize]),
			File:    int32(binary.LittleEndian.Uint32(stored[keySize:])),
			Places:  int32(binary.LittleEndian.Uint32(stored[keySize+4:])),
		}
	}
	return nil
}

// IndexOf takes what [Parse] has returned for that root.
func IndexOf(files []*File, root string) *Index {
	index := &Index{Root: root}
	groupAt := map[Key]int{}
	for i, f := range files {
		index.Files = append(index.Files, IndexedFile{Path: f.Path, Removed: f.removed, Added: f.added, Start: f.start, End: f.end})
		occurrenceAt := map[Key]int{}
		for _, change := range f.Changes() {
			if _, isKnown := groupAt[change.Group]; !isKnown {
				groupAt[change.Group] = len(index.Groups)
				index.Groups = append(index.Groups, IndexedGroup{Key: change.Group, IsLayout: change.isLayout})
			}
			group := &index.Groups[groupAt[change.Group]]
			if _, isKnown := occurrenceAt[change.Variant]; !isKnown {
				occurrenceAt[change.Variant] = len(group.Occurrences)
				group.Occurrences = append(group.Occurrences, Occurrence{Variant: change.Variant.Sum(), File: int32(i)})
			}
			group.Occurrences[occurrenceAt[change.Variant]].Places++
		}
	}
	return index
}

// File parses only one entry of the diff that the index is of.
func (x *Index) File(diff string, index int) *File {
	entry := x.Files[index]
	return Parse(secret.MaskValues(diff[entry.Start:entry.End]), x.Root)[0] // its maker may have known fewer secrets
}

// Keys yields those of the groups and of their variants, some more than once.
func (x *Index) Keys() iter.Seq[Sum] {
	return func(yield func(Sum) bool) {
		for _, group := range x.Groups {
			if !yield(group.Key.Sum()) {
				return
			}
			for _, occurrence := range group.Occurrences {
				if !yield(occurrence.Variant) {
					return
				}
			}
		}
	}
}

// Changes yields each change of the file with its block, in their order.
func (f *File) Changes() iter.Seq2[*Part, Change] {
	return func(yield func(*Part, Change) bool) {
		for _, hunk := range f.Hunks {
			for i := range hunk.Parts {
				for _, change := range hunk.Parts[i].Changes {
					if !yield(&hunk.Parts[i], change) {
						return
					}
				}
			}
		}
	}
}
