#!/usr/bin/env bats
# The manual, the man pages and the shells' completion, which all follow the command's help.

load helper
load shipped

# page NAME: sets TEXT to the page as a reader sees it, on one line.
page() {
    need mandoc
    need_file "$BUILD/man/$1"
    TEXT=$(mandoc -Tascii -Owidth=1000 "$BUILD/man/$1" | sed 's/.\x08//g' | tr -s ' \n' ' ')
}

# has_all WORD...
has_all() {
    local word
    (($# > 0))
    for word; do [[ $TEXT == *"$word"* ]] || fail "the page lacks: $word" || return; done
}

# in_bash WORD...: prints the offers for the last word.
in_bash() {
    bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _tarn "$1" "${!#}"; printf "%s\n" "${COMPREPLY[@]}"' \
        "$TOP/packaging/completion/tarn" "$TARN" "$@" | sort | paste -sd ' '
}

# in_zsh LINE: types the line and a tab into a real zsh, and prints what the line has become.
in_zsh() {
    PATH=$BUILD:$PATH bounded zsh -f "$TOP/tests/manual/complete.zsh" "$TOP/packaging/completion" "$1"
}

@test "every link of the manual leads to a file, and to a heading in it" {
    need python3
    run -0 python3 "$TOP/tests/manual/pages.py" links "$TOP"
    assert_equal "$output" ''
}

@test "every command of the manual has only options that tarn takes" {
    need python3
    run -0 python3 "$TOP/tests/manual/pages.py" commands "$TOP" "$TARN"
    assert_equal "$output" ''
}

@test "the manual's excerpts of code are in the source" {
    manual_block contributing c | grep . >excerpts
    (($(wc -l <excerpts) > 10))
    assert_equal "$(grep -vxFf <(cat "$TOP"/{preload/adapters,tools/findings/latency}/*.c) excerpts)" ''
}

@test "the source names only pages that the manual has" {
    for page in $(cd "$TOP" && grep -rhoE 'docs/[a-z]+\.md' src preload tools bench scripts packaging | sort -u); do
        [[ -f $TOP/$page ]] || fail "no such page: $page"
    done
}

@test "the man pages are well formed, and hold no Markdown" {
    for name in tarn.1 libtarn.3 tarn-plan.5 tarn-recording.5 tarn-preload.7; do
        page $name
        mandoc -Tlint -Werror "$BUILD/man/$name"
        has_all "NAME ${name%.*} - " 'SEE ALSO'
        assert_equal "$(grep -oE '.{20}(\]\([a-z#.]|\|---|```|\*\*[A-Za-z-]+\*\*)' <<<"$TEXT")" ''
    done
}

@test "tarn(1) has every subcommand, option and example of the help" {
    page tarn.1
    for name in $(subcommands); do
        mapfile -t lines < <("$TARN" "$name" --help | grep -E '^  (-|tarn )' | tr -s ' ')
        has_all "TARN ${name^^} " "${lines[@]}"
    done
}

@test "tarn-preload(7) has every variable with its option's value" {
    page tarn-preload.7
    mapfile -t variables < <(grep -oE '"TARN_[A-Z_]+' "$TOP/src/router/options.c" | tr -d '"')
    has_all "${variables[@]/%/=}" 'TARN_DECAY=SECONDS release' 'TARN_RECORD=DIR' 'TARN_GUARD=1 catch'
}

@test "libtarn(3) has every function, and the formats' pages their signatures" {
    page libtarn.3
    mapfile -t functions < <(public_functions)
    has_all "${functions[@]/%/(}"
    page tarn-recording.5
    has_all TARNREC
    page tarn-plan.5
    has_all 'is tarn-plan ' reserve
}

@test "bash completes subcommands, options, choices, files and commands" {
    mkdir recent
    touch recent.plan
    assert_equal "$(in_bash '')" "$( (subcommands && printf '%s\n' --help --version) | sort | paste -sd ' ')"
    assert_equal "$(in_bash run --thr)" --threshold
    assert_equal "$(in_bash run --summary --limit 1G --gu)" --guard
    assert_equal "$(in_bash run --obs)" ''
    assert_equal "$(in_bash run --limit '')" ''
    assert_equal "$(in_bash report rec --format h)" html
    assert_equal "$(in_bash report rec --format = h)" html
    assert_equal "$(in_bash run --plan re)" 'recent recent.plan'
    assert_equal "$(in_bash record -o re)" recent
    assert_equal "$(in_bash report re)" 'recent recent.plan'
    assert_contains "$(in_bash run --limit 1G -- mkfif)" mkfifo
    assert_equal "$(in_bash run ls --thr)" ''
    assert_equal "$(in_bash nonsense --)" ''
}

@test "zsh completes subcommands, options, choices, files and commands" {
    need zsh
    mkdir recent
    touch serve.plan
    assert_equal "$(in_zsh 'tarn reco')" 'tarn record '
    assert_equal "$(in_zsh 'tarn run --summary --thr')" 'tarn run --summary --threshold='
    assert_equal "$(in_zsh 'tarn report rec --format h')" 'tarn report rec --format html '
    assert_equal "$(in_zsh 'tarn run --plan se')" 'tarn run --plan serve.plan '
    assert_equal "$(in_zsh 'tarn record -o re')" 'tarn record -o recent/'
    assert_equal "$(in_zsh 'tarn run --limit 1G -- mkfif')" 'tarn run --limit 1G -- mkfifo '
}
