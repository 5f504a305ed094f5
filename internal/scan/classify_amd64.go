//go:build !purego

package scan

import "golang.org/x/sys/cpu"

func classify(data []byte, masks []blockMasks) {
	if !cpu.X86.HasAVX2 {
		classifyWords(data, masks)
		return
	}
	_ = data[len(masks)*blockSize-1]
	classifyAVX2(&data[0], &masks[0], len(masks))
}

//go:noescape
func classifyAVX2(data *byte, masks *blockMasks, blocks int)
