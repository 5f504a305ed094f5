package rootwork

import (
	"bytes"
	"path/filepath"

	"wvbatch/internal/input/spool"
	"wvbatch/plan"
	"wvbatch/validate"
)

// passedPlans are the plans that have passed their trials, in order. Nobody knows
// whether a later plan will build on one, so they wait on disk.
type passedPlans struct {
	file *spool.File
	list []passedPlan
	dirs map[string]bool
}

type passedPlan struct {
	dir    string
	file   *spool.File
	offset int64
	size   int
}

func (s *passedPlans) add(dir string, p *validate.Plan) (err error) {
	if s.file == nil {
		s.file, err = spool.New()
		if err != nil {
			return err
		}
		s.dirs = map[string]bool{}
	}
	var text bytes.Buffer
	if err := p.WriteCanonical(&text); err != nil {
		return err
	}
	offset, err := s.file.Append(text.Bytes())
	if err == nil {
		s.list = append(s.list, passedPlan{dir, s.file, offset, text.Len()})
		s.dirs[dir] = true
	}
	return err
}

// outermost returns the highest directory around dir that a plan was for, or dir.
func (s *passedPlans) outermost(dir string) string {
	top := dir
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if s.dirs[dir] {
			top = dir
		}
	}
	return top
}

func (s *passedPlans) close() {
	if s.file != nil {
		s.file.Close()
	}
}

func (p passedPlan) load(limits plan.Limits) (*validate.Plan, error) {
	text := make([]byte, p.size)
	if err := p.file.ReadAt(text, p.offset); err != nil {
		return nil, err
	}
	return validate.Bytes(text, validate.Options{Limits: limits})
}
