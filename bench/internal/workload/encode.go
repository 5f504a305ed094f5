package workload

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/bytedance/sonic"

	"wvbatch/plan"
)

// Label is the "operation" member of every plan.
const Label = "rename_symbol"

// Plan is the JSON of a workload's plan, for decoders that fill structs.
type Plan struct {
	SchemaVersion string      `json:"schemaVersion"`
	Operation     string      `json:"operation"`
	Operations    []Operation `json:"operations"`
}

// Operation is a modify or a create.
type Operation struct {
	Kind  string `json:"kind"`
	Value Value  `json:"value"`
}

// Value holds the members of either kind. Language and Owners are extensions.
type Value struct {
	Path     string   `json:"path"`
	SHA256   string   `json:"sha256,omitempty"`
	Edits    []Edit   `json:"edits,omitempty"`
	Contents string   `json:"contents,omitempty"`
	Language string   `json:"language,omitempty"`
	Owners   []string `json:"owners,omitempty"`
}

// Edit is one replacement. Symbol is an extension.
type Edit struct {
	StartLine  int     `json:"startLine"`
	StartChar  int     `json:"startChar"`
	EndLine    int     `json:"endLine"`
	EndChar    int     `json:"endChar"`
	Before     string  `json:"before"`
	After      string  `json:"after"`
	Provenance string  `json:"provenance"`
	Symbol     *symbol `json:"symbol,omitempty"`
}

type symbol struct {
	Name       string  `json:"name"`
	Confidence float64 `json:"confidence"`
}

// Counts says how much a workload's records hold.
type Counts struct {
	Records, Operations, Edits int
}

// Write writes the records, each followed by a newline.
func (w Workload) Write(to io.Writer) (Counts, error) {
	var counts Counts
	out := bufio.NewWriterSize(to, 1<<20)
	for job := range w.Jobs {
		if err := w.writeRespelled(out, job, &counts); err != nil {
			return counts, err
		}
		fmt.Fprintln(out)
		counts.Records++
	}
	return counts, out.Flush()
}

func (w Workload) writeRespelled(out io.Writer, job Job, counts *Counts) error {
	if w.Respell == nil {
		return w.writeRecord(out, job, counts)
	}
	var record bytes.Buffer
	if err := w.writeRecord(&record, job, counts); err != nil {
		return err
	}
	respelled, err := w.Respell(record.Bytes())
	if err == nil {
		_, err = out.Write(respelled)
	}
	return err
}

// writeRecord encodes an operation at a time, since a plan may be 1 GiB. A
// failed write is reported by the final Flush.
func (w Workload) writeRecord(out io.Writer, job Job, counts *Counts) error {
	if job.Root != "" {
		fmt.Fprintf(out, `{"root":%q,"plan":`, job.Root)
		defer fmt.Fprint(out, "}")
	}
	fmt.Fprintf(out, `{"schemaVersion":%q,"operation":%q,"operations":[`, plan.Schema, Label)
	separator := ""
	for file := range job.Files {
		if !file.Create && !file.hasMatch() {
			continue
		}
		operation := w.operation(file)
		encoded, err := sonic.Marshal(&operation)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", separator, encoded)
		separator = ","
		counts.Operations++
		counts.Edits += len(operation.Value.Edits)
	}
	fmt.Fprint(out, "]")
	if w.Extensions {
		fmt.Fprint(out, `,"campaign":{"title":"Größere Umbenennung","wave":3,"dryRun":false,"reviewers":null}`)
	}
	fmt.Fprint(out, "}")
	return nil
}

func (w Workload) operation(file File) Operation {
	if file.Create {
		return Operation{"create", Value{Path: file.Path, Contents: string(file.Text)}}
	}
	value := Value{Path: file.Path, SHA256: plan.Hash(file.Text), Edits: file.Edits()}
	if w.Extensions {
		value.Language = "go"
		value.Owners = []string{"platform", "équipe-données"}
		for i := range value.Edits {
			value.Edits[i].Symbol = &symbol{Name: file.Path + "#" + OldWord, Confidence: 0.875}
		}
	}
	return Operation{"modify", value}
}

// Indented respells a record over many lines, with its members sorted.
func Indented(record []byte) ([]byte, error) {
	var value any
	if err := json.Unmarshal(record, &value); err != nil {
		return nil, err
	}
	return json.MarshalIndent(value, "", "  ")
}

// Shuffled respells a record with a space after each comma and colon, and the
// members of every object in an order of their own.
func Shuffled(record []byte) ([]byte, error) {
	var value any
	if err := json.Unmarshal(record, &value); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err := writeShuffled(&out, value, rand.New(rand.NewPCG(1, 1)))
	return out.Bytes(), err
}

func writeShuffled(out *bytes.Buffer, value any, random *rand.Rand) error {
	var err error
	switch value := value.(type) {
	case map[string]any:
		names := slices.Sorted(maps.Keys(value))
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		out.WriteByte('{')
		for i, name := range names {
			if i > 0 {
				out.WriteString(", ")
			}
			fmt.Fprintf(out, "%q: ", name)
			err = errors.Join(err, writeShuffled(out, value[name], random))
		}
		out.WriteByte('}')
	case []any:
		out.WriteByte('[')
		for i, item := range value {
			if i > 0 {
				out.WriteString(", ")
			}
			err = errors.Join(err, writeShuffled(out, item, random))
		}
		out.WriteByte(']')
	default:
		var scalar []byte
		scalar, err = json.Marshal(value)
		out.Write(scalar)
	}
	return err
}
