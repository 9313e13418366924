## The benchmarks that are written in C.
