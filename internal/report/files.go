package report

import (
	"fmt"
	"io"
	"os"
)

// ReadFiles reads the reports in files, and names each after its file. The name
// "-" stands for stdin.
func ReadFiles(names []string, stdin io.Reader) ([]*Report, error) {
	return readFiles(names, stdin, new(shelf).take)
}

// SkimFiles is to [ReadFiles] as [Skim] is to [Read].
func SkimFiles(names []string, stdin io.Reader) ([]*Report, error) {
	return readFiles(names, stdin, dropDetails)
}

func readFiles(names []string, stdin io.Reader, putAway detailsPolicy) ([]*Report, error) {
	var all []*Report
	for _, name := range names {
		reports, err := readFile(name, stdin, putAway)
		if err != nil {
			return nil, err
		}
		all = append(all, reports...)
	}
	return all, nil
}

func readFile(name string, in io.Reader, putAway detailsPolicy) ([]*Report, error) {
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	reports, err := read(in, putAway)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i, r := range reports {
		r.Name = name
		if len(reports) > 1 {
			r.Name = fmt.Sprintf("%s (report %d)", name, i+1)
		}
	}
	return reports, nil
}
