package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// ImportFiles returns a tree that is another one without some paths, and with some
// regular files of a checkout. It takes one process and leaves one pack, where an
// [Index] takes three and leaves a file for each object.
//
// Unlike an index it converts nothing, checks no name, and lets a file replace whatever
// is in its way.
func (r *Repo) ImportFiles(ctx context.Context, tree, checkout string, removed, written []string) (string, error) {
	commands, input := io.Pipe()
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		input.CloseWithError(writeImport(bufio.NewWriter(input), tree, checkout, removed, written))
	}()
	var answer strings.Builder
	importer := r.git.withConfig("fastimport.unpackLimit=0", "pack.compression=1")
	err := importer.Stream(ctx, commands, &answer, "fast-import", "--quiet", "--done", "--depth=0")
	commands.Close()
	<-sent
	if err != nil {
		return "", err
	}
	var imported string
	if _, err := fmt.Sscanf(answer.String(), "040000 tree %s", &imported); err != nil {
		return "", fmt.Errorf("git fast-import printed %q", answer.String())
	}
	return imported, nil
}

// writeImport makes a commit, since only that can hold a tree. The reset keeps its ref from being stored.
func writeImport(w *bufio.Writer, tree, checkout string, removed, written []string) error {
	const ref = "refs/wvbatch/import"
	fmt.Fprintf(w, "commit %s\ncommitter wvbatch <wvbatch@example.invalid> 0 +0000\ndata 0\nM 040000 %s \"\"\n", ref, tree)
	for _, path := range removed {
		fmt.Fprintf(w, "D %s\n", quoted(path))
	}
	for _, path := range written {
		if err := importFile(w, checkout, path); err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "ls \"\"\n\nreset %s\ndone\n", ref)
	return w.Flush()
}

func importFile(w io.Writer, checkout, path string) error {
	file, err := os.Open(filepath.Join(checkout, path))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	mode := ModeFile
	if info.Mode()&0o100 != 0 {
		mode = ModeExecutable
	}
	fmt.Fprintf(w, "M %s inline %s\ndata %d\n", mode, quoted(path), info.Size())
	_, err = io.CopyN(w, file, info.Size())
	return err
}

func quoted(path string) string { return `"` + escapeAsC(path) + `"` }
