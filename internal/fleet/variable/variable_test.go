package variable

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	values := Values{Repository: "acme/sub/api", Base: "main", Listed: map[string]string{"Cost-Center": "{{wvbatch.name}}", "empty": ""}}
	const untouched = "${{ github.ref }} {{ .Values.wvbatch.name }} {wvbatch.name} {{wvbatch}} {{wvbatch.\nname}}"
	for text, want := range map[string]string{
		"{{wvbatch.owner}}/{{wvbatch.name}}@{{wvbatch.base}}": "acme/sub/api@main",
		"{{{ WVBATCH.Name }}}":                                "{api}",
		"{{wvbatch.var.cost_center}}":                         "{{wvbatch.name}}",
		untouched:                                             untouched,
		"{{wvbatch.nmae}}":                                    `there is no variable "wvbatch.nmae"`,
		"{{wvbatch.var.}}":                                    `there is no variable "wvbatch.var."`,
		"{{wvbatch.var.empty}}":                               "{{wvbatch.var.empty}} has no value for acme/sub/api",
		"{{wvbatch.var.team}}":                                "{{wvbatch.var.team}} has no value for acme/sub/api",
	} {
		got, err := values.Expand(text)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
		if isUnknown := strings.HasPrefix(want, "there is no"); (Check(text) != nil) != isUnknown {
			t.Errorf("%q: Check says %v", text, Check(text))
		}
	}
}
