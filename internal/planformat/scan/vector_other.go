//go:build !amd64 || purego

package scan

const vectors = false

func classifyText([]byte, []textMasks) { panic("this build has no vectors") }

func (e *Extent) blocks(data []byte) int { return e.blocksByWords(data) }

func plainText(data []byte, i int) int { return shortText(data, i) }
