#!/usr/bin/env bats
# The command line that all subcommands share.
# shellcheck disable=SC2154,SC2016  # run sets stderr; inner shells expand their own words.

load ../helper

# refused PATTERN ARGUMENT...
refused() {
    run -2 --separate-stderr "$TARN" "${@:2}"
    assert_equal "$output" ''
    assert_message "$stderr" "$1"
}

@test "--version prints the version" {
    run -0 "$TARN" --version
    [[ $output =~ ^tarn\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "every subcommand that the help lists has help with an example" {
    names=$("$TARN" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    assert_contains "$names" report
    for name in $names; do
        run -0 "$TARN" "$name" --help
        assert_contains "$output" "Usage: tarn $name "
        assert_contains "$output" $'Example:\n  tarn '
        assert_equal "$("$TARN" help "$name")" "$output"
        (($(wc -L <<<"$output") <= 100))
    done
}

@test "a missing or unknown subcommand is wrong usage" {
    refused 'missing a subcommand'
    refused 'unknown subcommand "walk"' walk
    refused 'unknown option "--fast"' --fast
}

@test "an unknown option is wrong usage, and so is another subcommand's" {
    refused 'unknown option "--fast"' run --fast true
    refused 'unknown option "-x"' report rec -x
    refused 'unknown option "--observe"' run --observe true
    refused 'unknown option "--thresh"' run --thresh 4K true
}

@test "an option is never abbreviated or run together with another" {
    refused 'unknown option "--form=json"' report rec --form=json
    refused 'unknown option "--form"' report rec --form
    refused 'unknown option "--he"' report --he
    refused 'unknown option "-ho"' report -ho out rec
    refused 'unknown option "-o"' check rec -o out
    refused '--once takes no value' top --once=1
}

@test "options may follow operands, until a double dash or a command" {
    cp "$TOP/tests/samples/version-1.tarn" ./--format
    cp ./--format 1.tarn
    POSIXLY_CORRECT=1 "$TARN" report 1.tarn --format=json -oafter.json
    "$TARN" report --format json -o dashes.json -- --format
    assert_json after.json ".gets > 0 and .gets == $(jq .gets dashes.json)"
    run -0 "$TARN" run --summary=0 printf '%s ' --help -- -o
    assert_equal "$output" '--help -- -o '
}

@test "a malformed value is named with its option" {
    refused '--limit: "25O" is not a size' run --limit 25O true
    refused '--threshold: "1" is too small' record --threshold=1 true
    refused '--decay: "soon"' run --decay soon true
    refused '--format: "xml" is not one of' report rec --format xml
}

@test "a missing value or operand is wrong usage, and so is a surplus one" {
    refused '--limit needs a value' run --limit
    refused '--output needs a value' record -o -- true
    refused 'missing a command' run --summary --
    refused 'missing a command' record
    refused 'missing a recording' report
    refused 'unexpected "b"' stop a b
}

@test "a message stays one line whatever it quotes" {
    refused 'a\\x0ab\\x1b' $'a\nb\e'
}

@test "output that cannot be written is a failure" {
    run -1 bash -c '"$0" --help >/dev/full' "$TARN"
    assert_message "$output" 'No space left'
}
