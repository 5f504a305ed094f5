// Package version names this build.
package version

import "runtime/debug"

// Number is the version of wvbatch. A release build may set it with -ldflags -X.
var Number = "1.1.0"

// Commit returns the git commit that this build was made from, with "-dirty" if
// the checkout had changes, or "" if the build does not say.
func Commit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return commitOf(info.Settings)
	}
	return ""
}

func commitOf(settings []debug.BuildSetting) string {
	values := map[string]string{}
	for _, setting := range settings {
		values[setting.Key] = setting.Value
	}
	commit := values["vcs.revision"]
	if commit != "" && values["vcs.modified"] == "true" {
		commit += "-dirty"
	}
	return commit
}
