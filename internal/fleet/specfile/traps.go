package specfile

// The places where YAML would read something else than was meant, or take too long.

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"wvbatch/internal/secret"
	"wvbatch/internal/ui/words"
)

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0
}

// checkCharacters names the line, which the library does not for these.
func (f *File) checkCharacters() error {
	for i, line := range f.lines {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, isOddControl) {
			return f.Errorf(i+1, "it is not text; save the file as UTF-8")
		}
	}
	return nil
}

func (f *File) explainSyntax(err error) error {
	const advice = `indent with spaces, and put a value in quotes if it holds ": " or starts with a sign such as { [ * " or @`
	if at := slices.IndexFunc(f.lines, regexp.MustCompile("^[ -]*([a-z-]+:)?\u00a0|^```").MatchString); at >= 0 {
		return f.Errorf(at+1, "it has a no-break space or a ``` fence, as text from a web page does; type a plain space, or delete the fence")
	}
	cause := secret.Mask(strings.TrimPrefix(err.Error(), "yaml: "))
	if parts := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(cause); parts != nil {
		line, _ := strconv.Atoi(parts[1]) // it has only digits
		return f.Errorf(line, "from here on it is not YAML: %s; %s", parts[2], advice)
	}
	return fmt.Errorf("%s is not YAML: %s; %s", f.Name, cause, advice)
}

// checkAliases measures the file as if its aliases were spelled out, and stops at the limit.
// It also refuses an anchor without an alias, since that has eaten the first word of a text.
func (f *File) checkAliases(top *yaml.Node) error {
	var anchors []*yaml.Node
	isUsed := map[*yaml.Node]bool{}
	size := 0
	for pending := []*yaml.Node{top}; len(pending) > 0; {
		node := pending[len(pending)-1]
		pending = append(pending[:len(pending)-1], node.Content...)
		if node.Kind == yaml.AliasNode {
			isUsed[node.Alias] = true
			pending = append(pending, node.Alias)
		} else if node.Anchor != "" {
			anchors = append(anchors, node)
		}
		size += len(node.Value) + len(node.Content)
		if size > 2*sizeLimit {
			return fmt.Errorf("%s has aliases that multiply it past the limit for a migration file; write the values out", f.Name)
		}
	}
	for _, node := range anchors {
		if !isUsed[node] {
			return f.Errorf(node.Line, "YAML takes &%s for an anchor, and nothing uses it; put the value in quotes", node.Anchor)
		}
	}
	return nil
}

// checkAsTyped refuses a value that is not the text which stands in the file.
func (f *File) checkAsTyped(key, value *yaml.Node) error {
	name := words.Quote(key.Value)
	source := f.sourceFrom(value)
	switch {
	case value.Kind != yaml.ScalarNode && strings.HasPrefix(source, "{{"):
		return f.Errorf(value.Line, "YAML does not read {{ as text at the start of a value; put the value of %s in quotes", name)
	case value.Kind != yaml.ScalarNode:
		return f.Errorf(value.Line, `%s takes text, and has keys or a list in its place; check the indentation, or put a text with ": " in quotes`, name)
	case strings.HasPrefix(source, "!") && !isBlank(value), value.Style&yaml.TaggedStyle != 0:
		return f.Errorf(value.Line, "YAML drops the ! at the start of a value; put the value of %s in quotes", name)
	case isBlank(value):
		return f.Errorf(key.Line, `%s has no value; give one, or "" for an empty text, and put one that starts with # in quotes`, name)
	case strings.ContainsFunc(value.Value, isOddControl):
		return f.Errorf(value.Line, `within double quotes, YAML reads a backslash as in \b as a control character; put the value of %s in single quotes`, name)
	}
	return nil
}

func isOddControl(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r) }

// cutOff returns the comment after a value without quotes, if no space sets it apart.
func cutOff(value *yaml.Node) string {
	if text := strings.TrimLeft(value.LineComment, "#"); value.Style != 0 || text == "" || unicode.IsSpace(rune(text[0])) {
		return ""
	}
	return value.LineComment
}

// sourceFrom returns the first characters of a node as the file has them.
func (f *File) sourceFrom(node *yaml.Node) string {
	if node.Line > len(f.lines) {
		return ""
	}
	if f.runesLine != node.Line { // a list may have all its values on one line
		f.runesLine = node.Line
		f.runes = []rune(f.lines[node.Line-1])
	}
	start := min(node.Column-1, len(f.runes))
	return string(f.runes[start:min(start+2, len(f.runes))])
}
