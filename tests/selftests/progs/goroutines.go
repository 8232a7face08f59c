// SPDX-License-Identifier: GPL-2.0

// Calls for uprobes to record, on stacks that have to grow.
package main

import "os"

//go:noinline
func descend(depth int) int {
	var room [64]int

	if depth == 0 {
		return 0
	}
	room[depth%len(room)] = 1
	return descend(depth-1) + room[depth%len(room)]
}

func main() {
	result := make(chan int)

	go func() { result <- descend(199) }()
	if <-result != 199 {
		os.Exit(1)
	}
}
