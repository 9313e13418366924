AC_PREREQ([2.69])
AC_INIT([tarn], [0.2.0])
AC_CONFIG_SRCDIR([src/tarn.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_CHECK_TOOL([OBJCOPY], [objcopy])
LT_INIT([disable-static])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings"
WARNINGS="$WARNINGS -Wstrict-prototypes -Wmissing-prototypes -Wpointer-arith"
# Unlike gcc, clang also warns where the fields of a nested struct are left to be zero on purpose.
AC_CHECK_DECL([__clang__], [WARNINGS="$WARNINGS -Wno-missing-field-initializers"])
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([debug],
    [AS_HELP_STRING([--enable-debug], [check the heap's consistency after each use (slow)])])
AS_IF([test "$enable_debug" = yes], [CPPFLAGS="$CPPFLAGS -DTARN_DEBUG"])

AS_IF([test -z "$OBJCOPY"], [TARN_MISSING([binutils])])
TARN_NEED_HEADER([uthash.h], [uthash-dev])
TARN_NEED_HEADER([dlpack/dlpack.h], [libdlpack-dev])
TARN_NEED_HEADER([libunwind.h], [libunwind-dev])
TARN_NEED_HEADER([microhttpd.h], [libmicrohttpd-dev])
TARN_NEED_JEMALLOC
TARN_NEED_LIBRARY([gelf.h], [elf], [elf_begin], [libelf-dev])
TARN_NEED_LIBRARY([elfutils/libdwfl.h], [dw], [dwfl_begin], [libdw-dev])
TARN_NEED_LIBRARY([libiberty/demangle.h], [iberty], [cplus_demangle], [libiberty-dev])
TARN_NEED_LIBRARY([zlib.h], [z], [deflate], [zlib1g-dev])
TARN_NEED_LIBRARY([jansson.h], [jansson], [json_dumpf], [libjansson-dev])

TARN_REPORT_MISSING

AC_CHECK_PROG([LOWDOWN], [lowdown], [lowdown])
AS_IF([test -z "$LOWDOWN"], [AC_MSG_WARN([lowdown is missing, so there will be no man pages])])
AM_CONDITIONAL([HAVE_LOWDOWN], [test -n "$LOWDOWN"])
AM_CONDITIONAL([CROSS], [test "$cross_compiling" = yes])

AC_CONFIG_FILES([Makefile tarn.pc:src/tarn.pc.in])
AC_OUTPUT
