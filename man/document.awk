# Fits a page of docs/ to a man page: headings move up a level, links become their text, and
# tables, whose long cells would not wrap, become lists. With `section`, only that one is kept.

function unlink(text,    label) {
    while (match(text, /!?\[[^][]*\]\([^)]*\)/)) {
        label = substr(text, RSTART, RLENGTH)
        sub(/^!?\[/, "", label)
        sub(/\]\(.*/, "", label)
        text = substr(text, 1, RSTART - 1) label substr(text, RSTART + RLENGTH)
    }
    return text
}

function split_row(row, cells,    count, at) {
    gsub(/\\\|/, "\001", row)
    count = split(row, cells, / *\| */) - 1
    for (at = 2; at <= count; at++)
        gsub(/\001/, "|", cells[at])
    return count
}

function print_row(row,    cells, count, at, text) {
    count = split_row(row, cells)
    for (at = 3; at <= count; at++)
        if (cells[at] != "")
            text = text (text == "" ? "" : "  \n  ") (count > 3 ? "*" heads[at] ":* " : "") cells[at]
    print (cells[2] == "" ? heads[2] : cells[2]) "\n: " (text == "" ? "-" : text) "\n"
}

BEGIN { print "# DESCRIPTION\n" }
/^```/ { fenced = !fenced }
FNR == 1 { next }
section != "" && /^## / { inside = $0 == "## " section; next }
section != "" && !inside { next }
section != "" && /^###/ { sub(/^#/, "") }
fenced || /^    / { print; next }
{ $0 = unlink($0) }
/^## / { print toupper(substr($0, 2)); next }
/^###/ { print substr($0, 2); next }
/^\|[-:| ]*$/ { next }
/^\|/ { if (in_table++) print_row($0); else split_row($0, heads); next }
{ in_table = 0; print }
END { print "" }
