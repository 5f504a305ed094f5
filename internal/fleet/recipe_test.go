package fleet

import (
	"strings"
	"testing"
)

func TestFilesThatCommandsRead(t *testing.T) {
	for script, want := range map[string]string{
		`sh "$WVBATCH_DIR/my fix.sh" x`:                                            "my fix.sh",
		`$WVBATCH_DIR/a; sed -f "${WVBATCH_DIR}"/b/c.sed|cat`:                      "a,b/c.sed",
		`"${WVBATCH_DIR:?}/a" "$WVBATCH_DIR"/"b c" $WVBATCH_DIRS/d "$WVBATCH_DIR"`: "a,b c",
		`%WVBATCH_DIR%\fix.cmd`:                                                    "fix.cmd",
		`echo >> "$WVBATCH_DIR/log"; wc "$WVBATCH_DIR/log"`:                        "",
		`touch $WVBATCH_DIR/a; x | tee -a "$WVBATCH_DIR/b"`:                        "",
		`cat "$WVBATCH_DIR/of-$WVBATCH_NAME" $WVBATCH_DIR/a*.patch`:                "",
	} {
		if got := strings.Join(filesReadBy(script), ","); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
