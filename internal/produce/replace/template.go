package replace

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// unescape gives the escapes of --with their meaning.
func unescape(with string) (string, error) {
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(with, `\`)
		plain.WriteString(before)
		if !found {
			return plain.String(), nil
		}
		kind := -1
		if rest != "" {
			kind = strings.IndexByte(`ntr\`, rest[0])
		}
		if kind < 0 {
			return "", fmt.Errorf(`--with has \%.1s, but --escapes knows only \n, \t, \r and \\; write \\ for a backslash`, rest)
		}
		plain.WriteByte("\n\t\r\\"[kind])
		with = rest[1:]
	}
}

// Hint returns advice if the options seem to mean something else than they do,
// and otherwise "".
func (o Options) Hint() string {
	quotes := 0
	for i := 0; i+1 < len(o.With) && !o.Escapes; i++ {
		switch escape := o.With[i : i+2]; {
		case escape == `\n`, escape == `\t`:
			// Inside a string, or in the text that is replaced, it is the code's own escape.
			if quotes%2 == 0 && !strings.Contains(o.Pattern, `\`+escape) && (o.Regex || !strings.Contains(o.Pattern, escape)) {
				return fmt.Sprintf(`%s in --with is a backslash and a letter; give --escapes to make \n a line break and \t a tab`, escape)
			}
		case escape[0] == '\\':
			i++
		case escape[0] == '"', escape[0] == '\'':
			quotes++
		}
	}
	return ""
}

// checkGroups refuses a reference that Expand would replace with nothing, or
// copy into the files as it stands.
func checkGroups(re *regexp.Regexp, template string) error {
	groupReference := regexp.MustCompile(`\$(?:\$|\{([\pL\p{Nd}_]+)\}|([\pL\p{Nd}_]+)|\{)`)
	sedReference := regexp.MustCompile(`\\(?:g<)?([1-9])`)
	references := groupReference.FindAllStringSubmatch(template, -1)
	if sed := sedReference.FindStringSubmatch(template); sed != nil && len(references) == 0 && re.NumSubexp() > 0 {
		return fmt.Errorf("--with has %s, which would be plain text; write ${%s} for the group, or (?:...) in --regex if the text is meant", sed[0], sed[1])
	}
	for _, reference := range references {
		if reference[0] == "${" {
			return errors.New("--with has a ${ that names no group; write ${1} or ${name}, and $$ for a dollar sign")
		}
		name := reference[1] + reference[2]
		number, err := strconv.Atoi(name)
		numbered := err == nil && number <= re.NumSubexp() && strconv.Itoa(number) == name
		if name != "" && !numbered && re.SubexpIndex(name) < 0 {
			return fmt.Errorf("--with has %s, but --regex has no group %q; write ${1}x for group 1 before x, and $$ for a dollar sign", reference[0], name)
		}
	}
	return nil
}
