# Turns the help of tarn, or of its `subcommand`, into Markdown. With `variables`, it lists only the
# variables, which the help names in the order of their options.

function escaped(text) {
    gsub(/[][*_<>`#]/, "\\\\&", text)
    return text
}

function heading(title) {
    if (subcommand == "")
        text = text "\n# " toupper(title) "\n\n"
    else
        text = text "\n**" title ":**\n\n"
}

NR == 1 {
    sub(/^Usage: /, "")
    text = (subcommand == "" ? "# SYNOPSIS" : "# TARN " toupper(subcommand)) "\n\n"
    text = text "**" escaped($0) "**\n\n" (subcommand == "" ? "# DESCRIPTION\n" : "")
    next
}
/^[A-Z][a-z]+:$/ { part = substr($0, 1, length($0) - 1); heading(part); next }
/also variables/ { part = "Variables"; text = text "\nThe variables are in **tarn-preload**(7).\n"; next }
/^$/ && part != "Example" { part = "" }

part == "Variables" { for (at = 1; at <= NF; at++) names[++name_count] = $at; next }
part == "Example" { text = text "  " $0 "\n"; next }
part == "Options" || part == "Subcommands" {
    match(substr($0, 3), /  +/)
    term = substr($0, 3, RSTART - 1)
    meaning = escaped(substr($0, 2 + RSTART + RLENGTH))
    text = text "**" escaped(term) "**\n: " meaning "\n\n"
    meanings[++option_count] = meaning
    values[option_count] = term ~ /--[^ ]+ / ? term : "1"
    sub(/.* /, "", values[option_count])
    next
}
{ text = text escaped($0) "\n" }

END {
    if (!variables)
        print text
    for (at = 1; variables && at <= name_count; at++)
        print "**" escaped(names[at]) "**=" escaped(values[at]) "\n: " meanings[at] "\n"
}
