# Dependency checks that carry on past a failure, so that one run names every missing package.

AC_DEFUN([TARN_MISSING], [tarn_missing="$tarn_missing $1"])

# TARN_NEED_HEADER(HEADER, DEBIAN-PACKAGE)
AC_DEFUN([TARN_NEED_HEADER], [AC_CHECK_HEADER([$1], [], [TARN_MISSING([$2])])])

# TARN_NEED_LIBRARY(HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE) adds the library to TOOL_LIBS.
AC_DEFUN([TARN_NEED_LIBRARY], [
  AC_CHECK_HEADER([$1],
    [AC_CHECK_LIB([$2], [$3], [TOOL_LIBS="$TOOL_LIBS -l$2"], [TARN_MISSING([$4])])],
    [TARN_MISSING([$4])])
  AC_SUBST([TOOL_LIBS])])

# The interposer embeds jemalloc, so it needs the position-independent archive.
AC_DEFUN([TARN_NEED_JEMALLOC], [
  AC_ARG_VAR([JEMALLOC_ARCHIVE], [path of libjemalloc_pic.a])
  AC_MSG_CHECKING([for libjemalloc_pic.a])
  : "${JEMALLOC_ARCHIVE:=$($CC $LDFLAGS -print-file-name=libjemalloc_pic.a)}"
  AS_IF([test -f "$JEMALLOC_ARCHIVE"],
    [AC_MSG_RESULT([$JEMALLOC_ARCHIVE])
     TARN_NEED_HEADER([jemalloc/jemalloc.h], [libjemalloc-dev])],
    [AC_MSG_RESULT([no])
     TARN_MISSING([libjemalloc-dev])])])

AC_DEFUN([TARN_REPORT_MISSING], [
  AS_IF([test -n "$tarn_missing"],
    [AC_MSG_ERROR([missing packages:$tarn_missing (scripts/install-deps installs them)])])])
