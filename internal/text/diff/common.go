package diff

// OneEdit spans all the bytes that differ, for contents in which lines mean nothing.
func OneEdit(before, after []byte) Edit {
	head := commonPrefix(before, after)
	tail := commonSuffix(before[head:], after[head:])
	return Edit{head, len(before) - tail, string(after[head : len(after)-tail])}
}

// commonPrefix returns the number of bytes that both start with.
func commonPrefix[Text string | []byte](a, b Text) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// commonSuffix returns the number of bytes that both end with.
func commonSuffix[Text string | []byte](a, b Text) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
