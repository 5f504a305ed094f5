package main

import "os"

// loadCfg returns the address of the ledger.
func loadCfg() string { return os.Getenv("LEDGER") }
