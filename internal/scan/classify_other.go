//go:build !amd64 || purego

package scan

const vectors = false

func classifyText([]byte, []textMasks) { panic("this build has no vectors") }

func classify(data []byte, masks []blockMasks) { classifyWords(data, masks) }
