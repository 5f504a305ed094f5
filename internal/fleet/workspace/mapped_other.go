//go:build !unix

package workspace

// Windows does not promise to change a file's time for a write through mapped memory.
func timesMappedWrites(string) bool { return false }
