//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ

func (e *Extent) blocks(data []byte) int {
	if !vectors {
		return e.blocksByWords(data)
	}
	return extentAVX2(e, data)
}

// plainText returns the closing quote of a short string without escapes from i
// on, or 0. At least two bytes follow that quote.
func plainText(data []byte, i int) int { return plainTextAVX2(data, i) }

func classifyText(data []byte, masks []textMasks) {
	_ = data[len(masks)*blockSize-1]
	classifyTextAVX2(&data[0], &masks[0], len(masks))
}

//go:noescape
func classifyTextAVX2(data *byte, masks *textMasks, blocks int)

//go:noescape
func extentAVX2(e *Extent, data []byte) (end int)

// plainTextAVX2 looks at vectors itself, which lets plainText be inlined.
//
//go:noescape
func plainTextAVX2(data []byte, i int) (end int)
