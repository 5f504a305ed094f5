package unidiff

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/secret"
	"wvbatch/internal/text/diff"
	"wvbatch/internal/text/gitbinary"
	"wvbatch/internal/text/patchfile"
)

// Bytes returns the patch as git diff --binary would print it, so the lines of a
// Latin-1 file are there as they are. After the binary patch of a UTF-16 file
// come its hunks as text and any change of encoding, on lines that start with "# ",
// which git apply skips.
func (p Patch) Bytes() []byte { return p.appendTo(nil, false) }

// Text is like [Patch.Bytes], but valid UTF-8, as JSON needs. Lines that are not
// get the treatment of UTF-16, with their odd bytes spelled as \xe9.
func (p Patch) Text() string { return string(p.appendTo(nil, true)) }

func (p Patch) appendTo(out []byte, onlyUTF8 bool) []byte {
	for _, e := range p.ordered() {
		out = e.appendTo(out, onlyUTF8)
	}
	return out
}

// ordered puts first the deletions whose path is written again: git would apply
// them to whatever an earlier entry put there.
func (p Patch) ordered() Patch {
	written := make(map[string]bool, len(p))
	for _, e := range p {
		written[e.newPath] = true
	}
	var replaced, rest Patch
	for _, e := range p {
		if e.newPath == "" && written[e.oldPath] {
			replaced = append(replaced, e)
		} else {
			rest = append(rest, e)
		}
	}
	return append(replaced, rest...)
}

// notForApplying is a hunk of no file, for which git apply refuses the whole patch.
const notForApplying = "@@ -0,0 +0,0 @@ a secret is masked below, so this diff cannot be applied\n"

func (e *entry) appendTo(out []byte, onlyUTF8 bool) []byte {
	start := len(out)
	out = e.appendUnmasked(out, onlyUTF8)
	if !secret.In(out[start:]) {
		return out
	}
	masked := secret.MaskValues(string(out[start:]))
	out = out[:start]
	if !onlyUTF8 {
		out = append(out, notForApplying...)
	}
	return append(out, masked...)
}

func (e *entry) appendUnmasked(out []byte, onlyUTF8 bool) []byte {
	out = e.header.appendTo(out)
	switch {
	case e.binary != nil && (e.hunks == nil || onlyUTF8):
		return e.binary.appendTo(out)
	case e.hunks == nil && (e.oldPath == "" || e.newPath == ""):
		// Without this line an empty file's entry would look cut short.
		before, after := id(e.oldPath, blob{}), id(e.newPath, blob{})
		return fmt.Appendf(out, "index %.7s..%.7s\n", before, after)
	case e.hunks == nil:
		return out
	case e.oldMode == modeLink && e.newMode == modeLink:
		// Nothing else would tell a reader that the lines are a link's target.
		out = append(out, "index 0000000..0000000 "+modeLink+"\n"...)
	}
	out = fmt.Appendf(out, "--- %s\n+++ %s\n", endName(sideName("a/", e.oldPath)), endName(sideName("b/", e.newPath)))
	return appendHunks(out, e.hunks)
}

func (h header) appendTo(out []byte) []byte {
	const opening = "diff --git %s %s\n"
	switch {
	case h.oldPath == "":
		return fmt.Appendf(out, opening+"new file mode %s\n", quote("a/"+h.newPath), quote("b/"+h.newPath), h.newMode)
	case h.newPath == "":
		return fmt.Appendf(out, opening+"deleted file mode %s\n", quote("a/"+h.oldPath), quote("b/"+h.oldPath), h.oldMode)
	}
	out = fmt.Appendf(out, opening, quote("a/"+h.oldPath), quote("b/"+h.newPath))
	// git apply makes a directory in a link's place only if it is told that a link leaves.
	if h.oldMode != h.newMode || h.oldMode == modeLink && h.oldPath != h.newPath {
		out = fmt.Appendf(out, "old mode %s\nnew mode %s\n", h.oldMode, h.newMode)
	}
	if h.oldPath != h.newPath {
		out = fmt.Appendf(out, "rename from %s\nrename to %s\n", quote(h.oldPath), quote(h.newPath))
	}
	return out
}

// appendTo leaves out the block that would take the change back, which git apply
// needs only with --reverse.
func (b *binaryChange) appendTo(out []byte) []byte {
	out = fmt.Appendf(out, "index %s..%s\nGIT binary patch\n", b.old.id, b.new.id)
	readable := appendHunks(nil, b.readable)
	switch {
	case secret.In(b.new.data) || secret.In(readable):
		// Base 85 cannot be masked. Git refuses these contents, since they lack the new ID.
		out = gitbinary.Literal([]byte("a secret is masked")).Append(out)
	case b.delta != nil:
		out = b.delta.Append(out)
	default:
		out = gitbinary.Literal(b.new.data).Append(out)
	}
	for line := range strings.Lines(secret.MaskValues(string(readable))) {
		out = append(out, "# "...)
		for line != "" {
			r, size := utf8.DecodeRuneInString(line)
			if r == utf8.RuneError && size == 1 {
				out = fmt.Appendf(out, `\x%02x`, line[0])
			} else {
				out = append(out, line[:size]...)
			}
			line = line[size:]
		}
	}
	if b.encodings != "" {
		out = append(out, patchfile.EncodingsComment+b.encodings+"\n"...)
	}
	return out
}

func appendHunks(out []byte, hunks []diff.Hunk) []byte {
	for _, h := range hunks {
		out = appendSpan(append(out, "@@ -"...), h.OldStart, h.OldCount)
		out = appendSpan(append(out, " +"...), h.NewStart, h.NewCount)
		out = append(out, " @@\n"...)
		for _, line := range h.Lines {
			out = append(append(out, line.Op), line.Text...)
			if !strings.HasSuffix(line.Text, "\n") {
				out = append(out, "\n\\ No newline at end of file\n"...)
			}
		}
	}
	return out
}

func appendSpan(out []byte, start, count int) []byte {
	out = strconv.AppendInt(out, int64(start), 10)
	if count == 1 {
		return out
	}
	return strconv.AppendInt(append(out, ','), int64(count), 10)
}

func sideName(prefix, path string) string {
	if path == "" {
		return "/dev/null"
	}
	return quote(prefix + path)
}

// quote spells a name as git does with core.quotePath off, so that names in
// any script stay readable, but also escapes what cannot be seen.
func quote(name string) string {
	if !strings.ContainsFunc(name, needsEscape) {
		return name
	}
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

func needsEscape(r rune) bool {
	return r == '"' || r == '\\' || r == utf8.RuneError || !strconv.IsPrint(r)
}

// endName marks the end of a name whose last word could be taken for a date.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
