package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"wvbatch/internal/testutil"
	"wvbatch/plan"
)

// inRoot runs a script in a migration's root.
func (m *migration) inRoot(script string) string {
	m.t.Helper()
	for _, tool := range []string{"setfacl", "getfattr"} {
		testutil.Need(m.t, tool)
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = m.dir
	output, err := cmd.CombinedOutput()
	if strings.Contains(string(output), "Operation not supported") && os.Getenv("WVBATCH_REQUIRE_TOOLS") == "" {
		m.t.Skip("the temporary directory has no extended attributes")
	}
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// access describes some paths without their names.
func (m *migration) access(paths string) string {
	m.t.Helper()
	return m.inRoot(`for path in ` + paths + `; do getfacl -cnE $path; getfattr -d $path | grep -v '^#' || true; done`)
}

func (m *migration) expectAccess(paths, want string) {
	m.t.Helper()
	if got := m.access(paths); got != want {
		m.t.Errorf("%s:\n%s\nwant:\n%s", paths, got, want)
	}
}

func TestProcessKeepsACLsAndAttributes(t *testing.T) {
	for _, sync := range []string{"auto", "none"} { // which keep their backups in different ways
		base := t.TempDir()
		m := newMigration(t, base, "repo", 2, "new")
		// What the root passes on must reach neither the file nor the directory that lack it.
		m.inRoot(`chmod 600 src/* gone/moved; setfacl -m u:65534:rw src/0000 gone/moved deleted; setfattr -n user.origin -v here src/0000 gone
			chmod 700 gone; setfacl -m u:65534:rx gone; setfacl -d -m g:65533:rwx .`)
		const sources = "src/0000 src/0001 gone/moved gone deleted"
		before, edited := m.access(sources), m.access("src/0000 src/0001 gone/moved")

		newProcess(t, base, m.job, "apply", "--sync", sync, "--verify", "rm -r .weavatrix; false").start().expectFailure(plan.ErrVerifyFailed, "")
		m.expectAccess(sources, before)

		id := newProcess(t, base, m.job, "apply", "--sync", sync, "--keep-undo").start().expect(exitOK, 1)[0].UndoID
		m.expectAccess("src/0000 src/0001 made/moved", edited)
		m.inRoot(`touch ../like; cp ../like like; chmod 644 like`)
		m.expectAccess("created", m.access("like"))
		m.inRoot(`rm like`)

		newProcess(t, m.dir, "", "undo", "rollback", id).start().expect(exitOK, 1)
		m.expect("old")
		m.expectAccess(sources, before)
	}
}

func TestProcessRestoresADirectoryWithoutItsParentsACL(t *testing.T) {
	base := t.TempDir()
	m := newMigration(t, base, "repo", 1, "new")
	m.inRoot(`chmod 750 gone; setfacl -d -m u:65534:rwx .`)
	before := m.access("gone")
	newProcess(t, base, m.job, "apply", "--verify", "false").start().expectFailure(plan.ErrVerifyFailed, "")
	m.expectAccess("gone", before)
}

func TestProcessRefusesAFileWhoseAttributeItCannotSet(t *testing.T) {
	needRoot(t)
	base, m := plainUsersMigration(t)
	if err := unix.Setxattr(m.path(modifiedFile(1)), "security.label", []byte("x"), 0); err != nil {
		t.Skip(err)
	}
	newProcess(t, base, m.job, "apply").unprivileged().start().expectFailure(plan.ErrStageFailed, "security.label")
	m.expect("old")
}

func TestProcessGivesAGroupsRightsToNoOtherGroup(t *testing.T) {
	needRoot(t)
	base, m := plainUsersMigration(t)
	m.inRoot(`chgrp 0 src/*; chmod 660 src/0000 src/0001; setfacl -m u:65534:rw src/0001`)
	before := m.access("src/*")
	id := newProcess(t, base, m.job, "apply", "--keep-undo").unprivileged().start().expect(exitOK, 1)[0].UndoID
	m.expectAccess("src/*", strings.ReplaceAll(before, "group::rw-", "group::---"))
	newProcess(t, m.dir, "", "undo", "rollback", id).unprivileged().start().expect(exitOK, 1)
	m.expectAccess("src/*", before)
}

func TestNobodyWhomAnACLKeepsOutIsLetIn(t *testing.T) {
	testutil.Need(t, "setfacl")
	f := newTestFleet(t, `umask 022; remote api 'mkdir d; echo 1 > a; echo 2 > d/b; echo 3 > script'; setfacl -m u:65534:--- src/api/d src/api/script`)
	for _, command := range []string{`mv d e`, `mv script other; echo unrelated > other`, `setfacl -m u:65534:--- a`} {
		f.prints(`wvbatch plan exec --root src/api --run '`+command+`' 2>&1 | grep -c 'made it private'`, "1")
	}
	f.prints(`cd src/api; wvbatch plan exec --run 'mv script moved; chmod +x moved' | wvbatch apply --keep-undo --json > ../moved
		getfacl -cn moved | grep 65534; wvbatch undo rollback --report ../moved > /dev/null; getfacl -cn script | grep 65534`, "user:65534:--- user:65534:---")
	f.reports(`cd src/api; wvbatch plan replace --literal 1 --with 2 | wvbatch apply --keep-undo --json > ../edited
		setfacl -m u:65534:--- a; wvbatch undo rollback --json --report ../edited`, "UNDO_CONFLICT")
}
