// Sonic prints one small value with sonic. Beside its twin, std, it shows what
// linking sonic and compiling a first encoder cost a process.
package main

import (
	"os"

	"github.com/bytedance/sonic"
)

func main() {
	if sonic.ConfigStd.NewEncoder(os.Stdout).Encode(struct{ Status string }{"valid"}) != nil {
		os.Exit(1)
	}
}
