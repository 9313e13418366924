## Links the interposer so that it loads on glibc 2.28, whichever glibc it is built on.
OLD_GLIBC = preload/compat/old-glibc.ld
libtarn_preload_so_LDADD += $(OLD_GLIBC)

$(OLD_GLIBC): preload/compat/old-glibc
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$< $@ $(CC)

CLEANFILES += $(OLD_GLIBC) $(OLD_GLIBC)-*
EXTRA_DIST += preload/compat/old-glibc
