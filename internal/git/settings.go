package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/secret"
)

// Setting is one value of git's configuration. The section and key of its name
// are in lower case.
type Setting struct {
	Name, Value string
	scope       string // system, global, local, worktree or command
}

// Settings are in git's order, in which a later value wins.
type Settings []Setting

// Settings returns all the configuration that a command of this runner gets. The
// passwords in its URLs become secrets.
func (r Runner) Settings(ctx context.Context) (Settings, error) {
	fields, err := r.List(ctx, "", "config", "--list", "--show-scope", "-z")
	var settings Settings
	for i := 0; i+1 < len(fields); i += 2 {
		name, value, hasValue := strings.Cut(fields[i+1], "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, Setting{name, value, fields[i]})
		// A command can read these too, as with git remote get-url.
		secret.AddLoginsIn(fields[i+1])
	}
	return settings, err
}

// LearnPasswords makes secrets of those in a checkout's settings, before a command
// runs there. Without a checkout or without git there are none to print.
func LearnPasswords(ctx context.Context, dir string) {
	if Top(dir) != "" {
		_, _ = Runner{Dir: dir}.Settings(ctx)
	}
}

// Value returns the value that counts, or "".
func (s Settings) Value(name string) string {
	for _, setting := range slices.Backward(s) {
		if setting.Name == name {
			return setting.Value
		}
	}
	return ""
}

// First is like Value, for the names of which the first value counts, such as a
// remote's URL.
func (s Settings) First(name string) string {
	for _, setting := range s {
		if setting.Name == name {
			return setting.Value
		}
	}
	return ""
}

func (s Settings) isOn(name string, otherwise bool) bool {
	isSet := slices.ContainsFunc(s, func(setting Setting) bool { return setting.Name == name })
	if !isSet {
		return otherwise
	}
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s.Value(name)))
}

func (s Settings) where(keep func(Setting) bool) Settings {
	return slices.DeleteFunc(slices.Clone(s), func(setting Setting) bool { return !keep(setting) })
}

// HooksOff returns the settings that turn off the hooks which git 2.54 and later
// take from the configuration. core.hooksPath has no effect on those.
func (s Settings) HooksOff() Settings {
	var off Settings
	for _, setting := range s {
		hook, hasEvent := strings.CutSuffix(setting.Name, ".event")
		if hasEvent && strings.HasPrefix(hook, "hook.") {
			off = append(off, Setting{Name: hook + ".enabled", Value: "false"})
		}
	}
	return off
}

// arguments returns the settings in the form of [Runner.Config].
func (s Settings) arguments() []string {
	pairs := make([]string, len(s))
	for i, setting := range s {
		pairs[i] = setting.Name + "=" + setting.Value
	}
	return pairs
}

// environment returns the settings as variables, numbered from first.
func (s Settings) environment(first int) (env []string) {
	for i, setting := range s {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", first+i, setting.Name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", first+i, setting.Value))
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(first+len(s)))
}

// String returns the settings as the text of a configuration file.
func (s Settings) String() string {
	var text strings.Builder
	for _, setting := range s {
		section, key, _ := strings.Cut(setting.Name, ".")
		if dot := strings.LastIndex(key, "."); dot >= 0 {
			section = fmt.Sprintf(`%s "%s"`, section, escapeAsC(key[:dot]))
			key = key[dot+1:]
		}
		// Tools that read the file themselves, as npm init does, take quotes for text.
		value := escapeAsC(setting.Value)
		if strings.ContainsAny(value, "#;\r\t") || strings.TrimSpace(value) != value {
			value = `"` + value + `"`
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", section, key, value)
	}
	return text.String()
}

// escapeAsC writes text as git reads it between quotes.
var escapeAsC = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace

// settingsOf reads name=value pairs.
func settingsOf(pairs ...string) Settings {
	settings := make(Settings, len(pairs))
	for i, pair := range pairs {
		settings[i].Name, settings[i].Value, _ = strings.Cut(pair, "=")
	}
	return settings
}
