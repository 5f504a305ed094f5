//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var vectors = cpu.X86.HasAVX2

func classify(data []byte, masks []blockMasks) {
	if !vectors {
		classifyWords(data, masks)
		return
	}
	_ = data[len(masks)*blockSize-1]
	classifyAVX2(&data[0], &masks[0], len(masks))
}

func classifyText(data []byte, masks []textMasks) {
	_ = data[len(masks)*blockSize-1]
	classifyTextAVX2(&data[0], &masks[0], len(masks))
}

//go:noescape
func classifyTextAVX2(data *byte, masks *textMasks, blocks int)

//go:noescape
func classifyAVX2(data *byte, masks *blockMasks, blocks int)
