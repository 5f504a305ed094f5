package main

import "github.com/spf13/cobra"

// addBuiltins adds cobra's help and completion commands, which come without examples.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[[2]string]string{
		{"help"}:                     "wvbatch help plan replace",
		{"completion"}:               "source <(wvbatch completion bash)",
		{"completion", "bash"}:       "source <(wvbatch completion bash)",
		{"completion", "zsh"}:        "source <(wvbatch completion zsh)",
		{"completion", "fish"}:       "wvbatch completion fish | source",
		{"completion", "powershell"}: "wvbatch completion powershell | Out-String | Invoke-Expression",
	} {
		cmd, _, _ := root.Find(path[:]) // an empty word is skipped
		cmd.Example = "  " + example
	}
}
