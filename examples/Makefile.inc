noinst_PROGRAMS += examples/serve
examples_serve_SOURCES = examples/serve.c
examples_serve_LDADD = -lm

## The library's examples, which tests/examples.bats runs.
check_PROGRAMS += tests/bin/example-exchange tests/bin/example-group tests/bin/example-pipeline
tests_bin_example_exchange_SOURCES = examples/exchange.c examples/check.h
tests_bin_example_exchange_LDADD = libtarn.la
tests_bin_example_exchange_LDFLAGS = -no-install
tests_bin_example_group_SOURCES = examples/group.c examples/check.h
tests_bin_example_group_LDADD = libtarn.la
tests_bin_example_group_LDFLAGS = -no-install
tests_bin_example_pipeline_SOURCES = examples/pipeline.c examples/check.h
tests_bin_example_pipeline_LDADD = libtarn.la
tests_bin_example_pipeline_LDFLAGS = -no-install
