package report

import (
	"fmt"
	"io"
	"os"
)

// ReadFiles reads the reports in files, and names each after its file. The name
// "-" stands for stdin.
func ReadFiles(names []string, stdin io.Reader) ([]*Report, error) {
	var all []*Report
	for _, name := range names {
		reports, err := readFile(name, stdin)
		if err != nil {
			return nil, err
		}
		all = append(all, reports...)
	}
	return all, nil
}

func readFile(name string, in io.Reader) ([]*Report, error) {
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
	reports, err := Read(in)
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
