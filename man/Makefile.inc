## The man pages need lowdown. Two of them run the command, which a cross build cannot.
DOCUMENT_PAGES = man/libtarn.3 man/tarn-plan.5 man/tarn-recording.5
COMMAND_PAGES = man/tarn.1 man/tarn-preload.7
man_MANS =
if HAVE_LOWDOWN
man_MANS += $(DOCUMENT_PAGES)
if !CROSS
man_MANS += $(COMMAND_PAGES)
endif
endif

MAN_COMPOSER = man/compose man/document.awk man/header.awk man/help.awk
MAN_DATE = $(shell date -u +%F $(if $(SOURCE_DATE_EPOCH),-d @$(SOURCE_DATE_EPOCH)))

$(COMMAND_PAGES): tarn$(EXEEXT)
$(DOCUMENT_PAGES) $(COMMAND_PAGES): $(MAN_COMPOSER) $(wildcard $(srcdir)/src/tarn*.h $(srcdir)/docs/*.md)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(srcdir)/man/compose $(@F) $(srcdir) ./tarn >$@.md && \
	$(LOWDOWN) -s -Tman --out-no-smarty --parse-no-super --parse-no-metadata --parse-no-autolink \
		-M title=$(shell echo $(basename $(@F)) | tr a-z A-Z) -M section=$(subst .,,$(suffix $@)) \
		-M date=$(MAN_DATE) -M source='$(PACKAGE_STRING)' -o $@ $@.md && rm $@.md

CLEANFILES += $(DOCUMENT_PAGES) $(COMMAND_PAGES)
EXTRA_DIST += $(MAN_COMPOSER)
