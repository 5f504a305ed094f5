//go:build !amd64 || purego

package scan

func classify(data []byte, masks []blockMasks) { classifyWords(data, masks) }
