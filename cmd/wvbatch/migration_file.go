package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/specfile"
	"wvbatch/internal/fs/vfs"
	"wvbatch/plan"
)

// readFile gives the keys of --file to those flags that the command line has not set.
func (m *migrationFlags) readFile() (err error) {
	if !m.isTyped("file") {
		m.spec.Dir, err = os.Getwd()
		return err
	}
	m.file, err = specfile.Read(m.fileName)
	if err != nil {
		return err
	}
	m.spec.Dir = m.file.Dir
	m.spec.ReviewFile = m.file.ReviewName()
	// The whole file is checked, also where a flag wins.
	asWritten := newMigrationFlags()
	for _, setting := range m.file.Settings {
		flag := asWritten.keys.Flags().Lookup(setting.Key)
		if flag == nil {
			return m.unknownKey(setting)
		}
		if err := m.file.Fill(flag, setting); err != nil {
			return err
		}
		if isStepKey(setting.Key) || m.isOverridden(setting.Key) {
			continue
		}
		m.lines[setting.Key] = setting.Line
		if err := m.file.Fill(m.keys.Flags().Lookup(setting.Key), setting); err != nil {
			return err
		}
	}
	m.sources.Lasting = roster.Filter{Only: asWritten.sources.Filter.Only, Skip: asWritten.sources.Filter.Skip}
	_, err = m.stepsOfFile()
	return err
}

// readAgain returns the settings of the same command line, with the file as it is now.
func (m *migrationFlags) readAgain() (*migrationFlags, error) {
	fresh := newMigrationFlags()
	fresh.cmd = m.cmd
	fresh.typed = m.typed
	fresh.fileName = m.fileName
	fresh.notices.to = io.Discard
	for _, s := range m.typed {
		_ = fresh.keys.Flags().Set(s.Key, s.Values[0]) // it has passed once, or is no key
	}
	return fresh, fresh.readFile()
}

func (m *migrationFlags) unknownKey(setting specfile.Setting) error {
	hasFlag := func(cmd *cobra.Command) bool { return cmd.Flag("file") != nil && cmd.Flag(setting.Key) != nil }
	isBuiltIn := setting.Key == "file" || setting.Key == "help"
	if !isBuiltIn && slices.ContainsFunc(m.cmd.Root().Commands(), hasFlag) {
		return m.file.Errorf(setting.Line, "%s is no key, since the file alone never acts; give --%[1]s on the command line", setting.Key)
	}
	return m.file.UnknownKey(setting, append(namesOf(m.keys.Flags()), specfile.VersionKey, specfile.StepsKey))
}

// isOverridden reports whether the command line takes the place of a key.
func (m *migrationFlags) isOverridden(key string) bool {
	switch key {
	case "repos", "org": // another source is meant instead, and not in addition
		return m.isTyped("repos", "org")
	case "topic":
		replacesOrg := m.isTyped("repos") && !m.isTyped("org")
		return m.isTyped(key) || replacesOrg
	case "if", "branch", "message", "body-file": // these are about the change that is taken back
		return m.isTyped(key, "revert")
	}
	return m.isTyped(key)
}

// withPlaceInFile adds the place in the file to an error about a flag that a key has set.
func (m *migrationFlags) withPlaceInFile(err error) error {
	exit, hasStatus := errors.AsType[*exitError](err)
	isNotAboutUsage := hasStatus && exit.status != exitUsage
	if err == nil || m.file == nil || isNotAboutUsage {
		return err
	}
	flag := regexp.MustCompile(`^--([a-z-]+)`).FindStringSubmatch(err.Error())
	if flag == nil || m.lines[flag[1]] == 0 {
		return err
	}
	return m.file.Errorf(m.lines[flag[1]], "%s", strings.TrimPrefix(err.Error(), "--"))
}

// useDefaultRoot gives each file a workspace of its own. That lies outside the file's
// repository, whose go.work or the like would reach the commands.
func (m *migrationFlags) useDefaultRoot() error {
	if m.file == nil || m.isGiven("root") {
		return nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return usageErrorf("there is no cache directory for the workspace: %v; name a directory with --root", err)
	}
	name, err := vfs.OS.RealPath(m.file.Name)
	if err != nil {
		return err
	}
	workspaces := filepath.Join(cache, "wvbatch")
	// Clones of private repositories lie there.
	if err := os.MkdirAll(workspaces, 0o700); err != nil {
		return usageErrorf("the workspace cannot be made: %v; name a directory with --root", err)
	}
	title := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	m.root = filepath.Join(workspaces, fmt.Sprintf("%.40s-%.12s", title, plan.Hash([]byte(name))))
	return nil
}
