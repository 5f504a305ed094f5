package audit

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

const first, second = "first-made-up-password", "second-made-up-password"

func newAudit() *Audit {
	for _, password := range []string{first, second} {
		secret.AddLogin(remote.Login{Password: password, AsWritten: ":" + password})
	}
	return New()
}

func holding(text string) Base {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func TestASecretIsFoundHoweverAFileIsWritten(t *testing.T) {
	text := []byte(strings.Repeat("x", 200) + first + strings.Repeat("y", 200))
	for size := 1; size <= len(text); size++ {
		a := newAudit()
		file := a.File("a")
		for part := range slices.Chunk(text, size) {
			_, _ = file.Write(part)
		}
		if !a.FoundAny() {
			t.Fatalf("not found in parts of %d", size)
		}
	}
}

func TestTheBaseExcusesOnlyWhatItHas(t *testing.T) {
	a := newAudit()
	_, _ = io.WriteString(a.File("a"), first)
	_, _ = io.WriteString(a.File("z"), second)
	a.File("b/" + second)
	problem, _ := errors.AsType[*plan.Error](a.Verdict(holding("nothing"), holding(first)))
	if problem == nil || problem.Code != plan.ErrSecretAdded || problem.Path != "b/***" || strings.Contains(problem.Message, second) {
		t.Errorf("got %v", problem)
	}
	notNeeded := func(io.Writer) error { return errors.New("the rest of the base was read") }
	if err := a.Verdict(holding(second), notNeeded); err != nil {
		t.Error(err)
	}
}
