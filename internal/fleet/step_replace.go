package fleet

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/produce/replace"
)

// replaceStep is a search and replace.
type replaceStep struct {
	options replace.Options
	// search serves all repositories, unless the replacement names a variable.
	search *replace.Search
}

// Replacement returns the step of a search and replace.
func Replacement(o replace.Options) (Step, error) {
	o.SkipSubmodules = true // they are other repositories, and no commit here can change them
	if err := variable.Check(o.With); err != nil {
		return nil, fmt.Errorf("--with: %w", err)
	}
	search, err := replace.New(o)
	return &replaceStep{o, search}, err
}

func (s *replaceStep) recipe() Recipe {
	o := s.options
	switches := fmt.Sprint(o.Regex, o.Word, o.Escapes)
	digest := digestOf("replace", o.Pattern, o.With, switches, digestOf(o.Include...), digestOf(o.Exclude...))
	return Recipe{Digest: digest, outline: digest}
}

func (s *replaceStep) forRepository(string) (*repoStep, error) {
	return &repoStep{kind: "replace", apply: func(ctx context.Context, runner *stepRunner) error {
		search, err := s.searchFor(runner.values)
		if err != nil {
			return variableFailed(err)
		}
		return applyDraft(ctx, runner, search.Draft)
	}}, nil
}

func (s *replaceStep) checkValues(values variable.Values) error {
	_, err := s.searchFor(values)
	return err
}

// searchFor keeps each value plain text, where $ or \ has a meaning.
func (s *replaceStep) searchFor(values variable.Values) (_ *replace.Search, err error) {
	o := s.options
	if !variable.In(o.With) {
		return s.search, nil
	}
	var doubled []string
	if o.Escapes {
		doubled = append(doubled, `\`, `\\`)
	}
	if o.Regex {
		doubled = append(doubled, "$", "$$")
		o.With = closeGroupNames(o.With)
	}
	o.With, err = values.ExpandQuoted(o.With, strings.NewReplacer(doubled...).Replace)
	if err != nil {
		return nil, fmt.Errorf("--with: %w", err)
	}
	return replace.New(o)
}

// closeGroupNames writes $1 as ${1}, so that a value after it does not become part of the name.
func closeGroupNames(with string) string {
	return regexp.MustCompile(`\$(\$|[\pL\p{Nd}_]+)`).ReplaceAllStringFunc(with, func(reference string) string {
		if reference == "$$" {
			return reference
		}
		return "${" + reference[1:] + "}"
	})
}
