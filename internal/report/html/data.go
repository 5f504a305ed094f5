package html

import (
	"encoding/json"
	"io"
)

// write writes the page's data as one JSON object, a repository at a time.
func (v *review) write(w io.Writer) error {
	blocks := newBlockSet()
	defer blocks.close()
	out := &jsonWriter{w: w}
	out.text(`{"repos":[`)
	for i, repo := range v.repos {
		out.comma(i)
		if err := repo.write(out, int32(i), blocks); err != nil {
			return err
		}
	}
	out.text(`],"blocks":[`)
	blocks.write(out)
	out.text(`],"groups":[`)
	blocks.groups.write(out)
	out.text(`],`)
	out.lastMembers(v)
	return out.err
}

// write writes the repository with its files, and adds their blocks to the set.
func (repo *repository) write(out *jsonWriter, index int32, blocks *blockSet) error {
	out.text(`{"files":[`)
	written := 0
	for _, result := range repo.results {
		whole, err := result.Whole()
		if err != nil {
			return err
		}
		for _, f := range blocks.filesOf(repo, whole) {
			// The changes of a repository that failed go nowhere, so they are in no group.
			if repo.Status.Succeeded() {
				blocks.groups.count(f, index, int32(written))
			}
			out.comma(written)
			out.value(f)
			written++
		}
	}
	out.text(`],`)
	out.lastMembers(repo)
	return out.err
}

// jsonWriter writes JSON in pieces. After an error it keeps that, and writes no
// more. Its values have "<" escaped, so no text can end the page's element.
type jsonWriter struct {
	w   io.Writer
	err error
}

func (j *jsonWriter) fail(err error) {
	if j.err == nil {
		j.err = err
	}
}

func (j *jsonWriter) bytes(data []byte) {
	if j.err == nil {
		_, j.err = j.w.Write(data)
	}
}

func (j *jsonWriter) text(text string) { j.bytes([]byte(text)) }

func (j *jsonWriter) copy(r io.Reader) {
	if j.err == nil {
		_, j.err = io.Copy(j.w, r)
	}
}

// comma comes before the element of an array that has this index.
func (j *jsonWriter) comma(index int) {
	if index > 0 {
		j.text(",")
	}
}

func (j *jsonWriter) value(v any) {
	data, err := json.Marshal(v)
	j.fail(err)
	j.bytes(data)
}

// lastMembers ends an open object with the members of a struct.
func (j *jsonWriter) lastMembers(v any) {
	data, err := json.Marshal(v)
	if err != nil {
		j.fail(err)
		return
	}
	j.bytes(data[len("{"):])
}
