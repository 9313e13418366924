// Goroutines allocate through cgo while the profiler's signal interrupts them.
package main

// #include <stdlib.h>
// #include <string.h>
import "C"

import (
	"fmt"
	"hash/crc32"
	"io"
	"os/exec"
	"runtime/pprof"
)

func work(seed int, sums chan<- uint32) {
	var sum uint32
	for round := 0; round < 500; round++ {
		size := 5000 + round*997
		buffer := C.malloc(C.size_t(size))
		C.memset(buffer, C.int(seed+round), C.size_t(size))
		sum += crc32.ChecksumIEEE(C.GoBytes(buffer, C.int(size)))
		C.free(buffer)
	}
	sums <- sum
}

func main() {
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		panic(err)
	}
	const workers = 16
	sums := make(chan uint32)
	for seed := 0; seed < workers; seed++ {
		go work(seed, sums)
	}
	var total uint32
	for i := 0; i < workers; i++ {
		total += <-sums
	}
	fmt.Println(total, exec.Command("true").Run())
}
