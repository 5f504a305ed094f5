// Command search prints the name of its index.
package main

import "fmt"

func loadCfg() string { return "products" }

func reloadCfg() string { return loadCfg() }

func main() {
	fmt.Println(reloadCfg())
}
