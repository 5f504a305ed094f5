// Command billing prints where it sends invoices.
package main

import "fmt"

func main() {
	fmt.Println("💶 invoices go to", loadCfg())
}
