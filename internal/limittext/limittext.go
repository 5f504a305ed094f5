// Package limittext words the refusals that limits cause.
package limittext

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"wvbatch/plan"
)

// Explain returns the end of a message about something that passes a limit:
// its value, its name, and how to raise it.
func Explain(limits plan.Limits, limit plan.Limit) string {
	value := humanize.Comma(limits.Get(limit))
	if strings.HasSuffix(limit.String(), "-bytes") {
		value += " bytes"
	}
	return fmt.Sprintf("the limit is %s; raise it with --limit %s=VALUE", value, limit)
}
