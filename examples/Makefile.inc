noinst_PROGRAMS += examples/serve
examples_serve_SOURCES = examples/serve.c
examples_serve_LDADD = -lm
