# Turns public headers into Markdown: "---- Title ----" opens a section, a comment at the margin is
# a paragraph, and declarations are kept as they are.

FNR == 1 {
    name = FILENAME
    sub(/.*\//, "", name)
    print "\n# " toupper(name) "\n\n    #include <" name ">"
}
# Past its opening comment, this one is all machinery.
name == "tarn-mark.h" && FNR > 1 && !in_comment { next }
/^#(if|else|endif|pragma|include|define TARN_[A-Z_]*H$)|^extern "C"|^}$/ { next }
/^\/\*/ { in_comment = 1; print "" }
in_comment {
    in_comment = $0 !~ /\*\/$/
    sub(/ *\*\/$/, "")
    sub(/^(\/\*| \*) ?/, "")
    if ($0 ~ /^    / && previous !~ /^(    |$)/)
        print ""
    previous = $0
    if (gsub(/^---- | ----$/, ""))
        $0 = "## " $0 "\n"
    else if ($0 !~ /^    /)
        gsub(/[][*_<>]/, "\\\\&")
    print $0 (in_comment ? "" : "\n")
    next
}
{ print ($0 == "" ? "" : "    " $0) }
