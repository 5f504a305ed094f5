// Package version names this build.
package version

// Number is the version of wvbatch. A release build may set it with -ldflags -X.
var Number = "1.0.0"
