## The victim programs: KIND/NAME.c or .cc becomes tests/bin/NAME, and plugins/NAME.c or .cc becomes
## tests/bin/NAME.so. A new file needs no line here unless it needs flags of its own.
## They ignore CFLAGS: a sanitizer would replace the allocator under test.

victim_dir = $(srcdir)/tests/victims
victim_sources = $(wildcard $(victim_dir)/*/*.c $(victim_dir)/*/*.cc)
victim_names = $(addprefix tests/bin/,$(basename $(notdir $(1))))
victim_plugins = $(filter $(victim_dir)/plugins/%,$(victim_sources))
victim_files = $(call victim_names,$(filter-out $(victim_plugins),$(victim_sources))) \
	$(addsuffix .so,$(call victim_names,$(victim_plugins)))
victim_flags = -g -O1 -fno-builtin -pthread -D_GNU_SOURCE -U_FORTIFY_SOURCE -Wall -Wextra \
	-I$(victim_dir) -o $@ $< $(victim_extra)
victim_cxxflags = -std=c++17 -fsized-deallocation $(victim_flags)

check_DATA = $(victim_files)
EXTRA_DIST += tests/victims
CLEANFILES += $(victim_files)

vpath %.c $(sort $(dir $(victim_sources)))
vpath %.cc $(sort $(dir $(victim_sources)))

victims: $(victim_files)
.PHONY: victims

$(victim_files): $(victim_dir)/victim.h | tests/bin
tests/bin:
	@$(MKDIR_P) $@

tests/bin/%.so: %.c
	$(AM_V_CC)$(CC) -shared -fPIC $(victim_flags)
tests/bin/%.so: %.cc
	$(AM_V_GEN)$(CXX) -shared -fPIC $(victim_cxxflags)
tests/bin/%: %.c
	$(AM_V_CC)$(CC) $(victim_flags)
tests/bin/%: %.cc
	$(AM_V_GEN)$(CXX) $(victim_cxxflags)

tests/bin/fixed_address: victim_extra = -fno-pie -no-pie
tests/bin/no_more_threads tests/bin/own_malloc: victim_extra = -rdynamic
tests/bin/any_call: victim_extra = -lm
