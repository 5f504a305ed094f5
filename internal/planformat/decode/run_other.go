//go:build !amd64 || purego

package decode

func readRun(data []byte, pos int, rest []byte, change int32, edits []edit) (whole, end int) {
	return readRunWords(data, pos, rest, change, edits)
}

func appendRun(out, data []byte, t *template, edits []edit) []byte {
	return appendRunWords(out, data, t, edits)
}
