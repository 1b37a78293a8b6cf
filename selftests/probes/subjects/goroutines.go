// SPDX-License-Identifier: GPL-2.0

// Forty calls of work, at once. Each grows its stack and sleeps, and four of them panic.
package main

import (
	"fmt"
	"time"
)

//go:noinline
func descend(depth int) int {
	var room [200]int
	if depth == 0 {
		return 0
	}
	room[depth%200] = 1
	return descend(depth-1) + room[depth%200]
}

//go:noinline
func work(id int, depth int) int {
	time.Sleep(20 * time.Millisecond)
	if id%10 == 0 {
		panic(id)
	}
	return descend(depth)
}

func main() {
	results := make(chan int)
	// None starts before all exist, so that none is reused.
	start := make(chan int)
	for id := 0; id < 40; id++ {
		go func(id int) {
			defer func() {
				if recover() != nil {
					results <- 0
				}
			}()
			<-start
			results <- work(id, 30)
		}(id)
	}
	close(start)
	sum := 0
	for id := 0; id < 40; id++ {
		sum += <-results
	}
	fmt.Println(sum)
}
