package git

// What keeps personal settings from altering a change.
//
// Our own commands are plumbing, which few settings affect, so those few are
// overridden. A user's command may run any git command, so it is shown only the
// personal settings that say who the user is and how servers are reached.

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/fs/tempdir"
)

// neutralSettings are git's defaults for all that converts, hides or adds a file.
func (r *Repo) neutralSettings() Settings {
	neutral := settingsOf(
		"core.autocrlf=false", "core.eol=lf", "core.safecrlf=false",
		"core.excludesFile="+os.DevNull, "core.attributesFile="+os.DevNull, "attr.tree=",
		"core.hooksPath="+os.DevNull, "core.fsmonitor=", "core.untrackedCache=false",
		"core.ignoreStat=false", "core.trustCtime=true", "core.checkStat=default",
		"core.sparseCheckout=false", "core.sparseCheckoutCone=false", "index.sparse=false",
	)
	// What git init found out about the filesystem is a fact, and no preference.
	found := r.Settings.where(func(s Setting) bool { return s.scope == "local" })
	fact := func(name string, otherwise bool) Setting {
		return Setting{Name: name, Value: strconv.FormatBool(found.isOn(name, otherwise))}
	}
	neutral = append(neutral, fact("core.filemode", true), fact("core.symlinks", true), fact("core.ignorecase", false), fact("core.precomposeunicode", false))
	return slices.Concat(neutral, r.lfsSettings(), r.Settings.HooksOff())
}

func (r *Repo) neutralEnv() []string {
	env := []string{"GIT_ATTR_NOSYSTEM=1"}
	if !r.access.MaySkipLFS {
		env = append(env, "GIT_LFS_SKIP_SMUDGE=0")
	}
	return env
}

// Conversions stands for the settings that decide what a checked-out file holds.
func (r *Repo) Conversions() string {
	filters := r.Settings.where(func(s Setting) bool { return strings.HasPrefix(s.Name, "filter.") })
	return slices.Concat(filters, r.neutral).String()
}

// TakesFilesAsTheyLie reports whether this is our clone, in which only attributes can
// alter a file's contents, and nothing its mode or its name.
func (r *Repo) TakesFilesAsTheyLie() bool {
	return r.neutral != nil && r.KeepsModes() && !r.neutral.isOn("core.ignorecase", false) && !r.neutral.isOn("core.precomposeunicode", false)
}

// KeepsModes reports whether git takes a file's executable bit from the disk.
func (r *Repo) KeepsModes() bool {
	return slices.Concat(r.Settings, r.neutral).isOn("core.filemode", true)
}

// servesCommands reports whether a user's command gets a personal setting. A
// filter has an effect only where the repository's attributes ask for it.
func servesCommands(s Setting) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) }
	passed := []string{
		"user.", "author.", "committer.", "gpg.", "alias.", "filter.", "lfs.", "safe.",
		"credential.", "url.", "http.", "ssh.", "protocol.", "core.sshcommand", "core.askpass", "core.gitproxy",
	}
	overridden := []string{"filter.lfs.", "lfs.fetch", "lfs.storage"}
	return s.scope != "local" && slices.ContainsFunc(passed, hasPrefix) && !slices.ContainsFunc(overridden, hasPrefix)
}

// CommandEnv returns what to add to the environment of a user's command that runs
// in a checkout of this clone. Call done when the command has ended.
func (r *Repo) CommandEnv() (env []string, done func(), err error) {
	dir, done, err := tempdir.New("wvbatch-settings-")
	if err != nil {
		return nil, nil, err
	}
	passed := r.Settings.where(servesCommands)
	fromFiles := passed.where(func(s Setting) bool { return s.scope != "command" })
	global := filepath.Join(dir, "gitconfig")
	if err := os.WriteFile(global, []byte(fromFiles.String()), 0o600); err != nil {
		done()
		return nil, nil, err
	}
	env = append(r.neutralEnv(), "GIT_CONFIG_GLOBAL="+global, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_PARAMETERS=")
	// What came by the environment stays there: it may have been kept off the disk on purpose.
	fromEnv := passed.where(func(s Setting) bool { return s.scope == "command" })
	return append(env, fromEnv.environment(0)...), done, nil
}

// Observer returns a runner that asks about a checkout with neutral settings,
// whatever a command has put in that checkout's configuration.
func (r *Repo) Observer() Runner {
	return Runner{Config: r.neutral.arguments(), Env: r.neutralEnv(), Timeout: r.access.Timeout, Log: r.access.Log}
}
