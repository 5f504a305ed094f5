package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// A filesystem is made in an image file and mounted through a loop device.
type filesystem struct {
	name string
	mkfs []string
	// overlay puts the tree into the upper layer of an overlay on that
	// filesystem, where a clone inside a container lies.
	overlay bool
}

// Without these options the kernel would zero ext4's tables during the samples.
var mkfsExt4 = []string{"mkfs.ext4", "-q", "-O", "has_journal", "-E", "lazy_itable_init=0,lazy_journal_init=0"}

var (
	ext4      = &filesystem{name: "ext4", mkfs: mkfsExt4}
	xfs       = &filesystem{name: "xfs", mkfs: []string{"mkfs.xfs", "-q"}}
	btrfs     = &filesystem{name: "btrfs", mkfs: []string{"mkfs.btrfs", "-q"}}
	overlayfs = &filesystem{name: "overlayfs", mkfs: mkfsExt4, overlay: true}
)

const imageBytes = 2 * gib

// keeper mounts the image, and unmounts it when its standard input ends. It has
// a session of its own, so that happens even if the harness is killed. The loop
// device frees itself with the last mount, and the image's blocks with it.
const keeper = `
set -e
trap '' PIPE
mkdir disk merged
mount -o loop image disk
trap 'umount --lazy disk' EXIT
rm image
if [ "$1" = true ]; then
	mkdir disk/lower disk/upper disk/work
	mount -t overlay -o lowerdir=disk/lower,upperdir=disk/upper,workdir=disk/work overlay merged
	trap 'umount --lazy merged disk' EXIT
fi
echo mounted
cat
`

// mount makes the filesystem in the new directory dir, and returns its top.
func (f *filesystem) mount(ctx context.Context, dir string) (top string, unmount func() error, err error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return "", nil, skip("mounting needs root on Linux")
	}
	if err := need(f.mkfs[0], "setsid", "mount", "umount"); err != nil {
		return "", nil, err
	}
	image := filepath.Join(dir, "image")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(image, nil, 0o600), os.Truncate(image, imageBytes)); err != nil {
		return "", nil, err
	}
	mkfs := exec.CommandContext(ctx, f.mkfs[0], f.mkfs[1:]...)
	mkfs.Args = append(mkfs.Args, image)
	if _, err := output(mkfs); err != nil {
		return "", nil, err
	}

	var stderr bytes.Buffer
	cmd := exec.Command("setsid", "--wait", "sh", "-c", keeper, "keeper", fmt.Sprint(f.overlay))
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdin, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	unmount = func() error {
		stdin.Close()
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("%s: %w: %.400q", f.name, err, bytes.TrimSpace(stderr.Bytes()))
		}
		return nil
	}
	if !bufio.NewScanner(stdout).Scan() {
		return "", nil, skip(fmt.Sprint("this system does not mount ", unmount()))
	}
	if f.overlay {
		return filepath.Join(dir, "merged"), unmount, nil
	}
	return filepath.Join(dir, "disk"), unmount, nil
}

func (l *lab) stageMounted(ctx context.Context, in *input, dir string) (*staged, error) {
	if !l.mounts {
		return nil, skip("mounting needs -mounts")
	}
	base, err := l.stage(ctx, in.base)
	if err != nil {
		return nil, err
	}
	top, unmount, err := in.filesystem.mount(ctx, dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s := *base
	s.dir = dir
	s.tree = filepath.Join(top, "tree")
	s.fresh = false
	s.release = unmount
	l.staged[in] = &s
	return &s, nil
}
